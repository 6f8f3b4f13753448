/* Users' files as one table of raw rows. Reading knows types and codes, and no statistics.
 * Memory does not grow with the number of rows. One thread makes all calls. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/progress.h"
#include "base/span.h"
#include "data/options.h"
#include "model/schema.h"
#include "store/element.h"

typedef struct dataset dataset;

/* Consecutive rows, owned by the dataset and valid until its next read. No value is infinite. */
typedef struct {
    size_t first, count;   /* first counts from 0, across all the files */
    const double *inputs;  /* [count][inputs.width] */
    const double *targets; /* [count][targets.width], NaN where missing; NULL if not asked for */
    const double *weights; /* [count], never NaN; NULL if the data has none */
    const dataset *source;
} raw_rows;

/* Puts the user's file, and the line or row in it, before the message of a refusal of row `i`. */
status raw_rows_blame(const raw_rows *rows, size_t i, status refusal);

/* Whether any of the files is CSV or IDX, which dataset_open cannot read in place. */
status dataset_needs_conversion(const names *paths, bool *needed);

/* Writes the files as one HDF5 dataset, atomically, recording the choice of columns.
 * Opened with these options, or with none, it gives the same rows. */
status dataset_convert(const names *paths, const data_options *options, const char *output,
                       const progress *p);

/* Opens HDF5 files to train on: chooses the inputs, targets and weight, and finds the levels. */
status dataset_open(const names *paths, const data_options *options, const progress *p,
                    dataset **opened);

/* Opens files of any kind as rows for a model: columns are matched to `wanted` by name, and
 * categories by their text. A target's label that `wanted` lacks is refused when it is read.
 * The weights are options->weight; else `usual_weight`, if that is not NULL and the first file has
 * it; else what that file records. */
status dataset_open_as(const names *paths, const data_options *options, const schema *wanted,
                       const char *usual_weight, dataset **opened);

/* Like dataset_open_as with no targets, but the columns `kept` can also be had as they are. */
status dataset_open_keeping(const names *paths, const data_options *options, const schema *wanted,
                            const names *kept, dataset **opened);

/* Reads on: up to `most` rows, and fewer where that suits the file or keeps the rows in cache.
 * A count of 0 is the end. */
status dataset_read(dataset *d, size_t most, raw_rows *rows);

/* Counts the rows of HDF5 files that dataset_open_as opened. */
status dataset_count_rows(dataset *d);

/* These two are for a dataset from dataset_open, or one whose rows have been counted. */
size_t dataset_rows(const dataset *d);
void dataset_seek(dataset *d, size_t row);

/* How much has been read, from 0 to 1. */
double dataset_fraction(const dataset *d);

typedef struct {
    const char *name;  /* as the file spells it; valid until the next read */
    element_type type; /* of its numbers, or ELEMENT_STRING */
} kept_column;

/* Before the first read: one of the kept columns. */
kept_column dataset_kept_column(const dataset *d, size_t k);

/* A kept column's exact text, in one of the rows just read. Valid until the next call. */
span dataset_kept_text(dataset *d, size_t k, size_t row);

const schema *dataset_schema(const dataset *d);

/* The name of the column of weights, or NULL. */
const char *dataset_weight_name(const dataset *d);

/* Values read so far that were a category which `wanted` lacks. */
size_t dataset_unknown_count(const dataset *d);

/* Rows of nothing but delimiters that were passed over, in the files read to their end. */
size_t dataset_empty_count(const dataset *d);

/* Prints what each column became and what was left out, in a few lines however wide the table
 * is. Lines are indented to follow the start-up summary's labels. */
void dataset_describe(const dataset *d, FILE *out);

/* `d` may be NULL. */
void dataset_close(dataset *d);
