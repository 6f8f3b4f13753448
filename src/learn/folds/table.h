/* Labelled rows with their folds, which every rank holds whole: all those of a small table, or a
 * sample of a large one. They are drawn by number, so they are the same on any number of ranks. */
#pragma once

#include "data/array_source.h"
#include "train/problem.h"
#include "train/rows/split.h"

/* A zeroed table is empty. */
typedef struct {
    pool memory;
    const schema *schema;
    const char *weight_name;
    size_t rows;
    double *inputs, *targets, *weights, *folds;
} fold_table;

/* Whether a table would have all of this source's rows, where a model has this many outputs. */
bool fold_table_holds_all(const row_source *source, size_t outputs);

size_t fold_table_bytes(const row_source *source, size_t outputs);

/* Collective. The source must outlive the table. */
status fold_table_take(fold_table *t, row_source *source, size_t outputs, const split *s,
                       const workplace *at);

/* Any number of these can be read at once. */
array_source fold_table_source(const fold_table *t);
void fold_table_free(fold_table *t);
