/* What a dataset holds. dataset.c opens one, and dataset_rows.c reads it. */
#pragma once

#include <limits.h>

#include "data/dataset.h"
#include "data/decoder.h"
#include "data/key_column.h"

/* The inputs, the targets or the weight. */
typedef struct {
    binding binding;
    decoder decoder;
    double *rows;
} section;

struct dataset {
    row_source source;
    names paths;
    char name[PATH_MAX]; /* of the files that the user knows */
    data_options options;
    schema_scan scan;
    bool is_scanned, with_targets;
    names kept_patterns, kept, expected;

    size_t file;                /* the one that is being read */
    table *table;               /* that file, or NULL until it is opened */
    size_t start;               /* the row at which to start once it is */
    bool has_sought;            /* so that a read asks for all the rows that its caller will want */
    const range *needed_inputs; /* or NULL for all */
    text_share share;           /* of the files, if it `is_divided` */
    size_t *kept_fields;
    missing_marks marks;

    const char *usual_weight; /* the caller's, and valid only while the dataset is being opened */
    column weight;
    columns weights; /* of that one column, or none */
    section inputs, targets, weighting;
    key_column key;
    double *keys;
    names insisted; /* what --features names, now or in the first file's record */
    size_t next_row, capacity, empty_rows, unit_rows;
    pool memory;
};

/* Makes the dataset's source agree with its columns and its counts of rows. */
void dataset_describe_source(dataset *d);

/* After a change of columns. The next read opens the first file anew. */
void dataset_start_again(dataset *d);
