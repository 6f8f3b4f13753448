/* Permutation importance: how much the loss rises when an input is shuffled among the rows.
 * docs/maths.md has the formulas. The result is the same on any number of threads. */
#pragma once

#include "base/progress.h"
#include "evaluate/row_sample.h"

/* Zeroed but for what the caller sets, it is ready to start. */
typedef struct {
    /* Set by the caller. */
    size_t seed;
    size_t rows;        /* to sample; 0 for as many as some seconds and megabytes allow */
    bool splits_blocks; /* each value of a block is shuffled by itself */

    row_sample sample;    /* the caller offers it all the rows, between the two calls */
    size_t shuffled_rows; /* to score for each input, over all its shuffles */
} importance;

void importance_start(importance *i, const model *m);

/* Gives a new object, as docs/inspecting.md describes it. `shown` may be NULL. */
status importance_measure(importance *i, size_t threads, const progress *shown, json_t **result);
void importance_free(importance *i);
