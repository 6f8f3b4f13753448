/* A random sample of scored rows, drawn in one pass over any number of them.
 *
 * It is a priority sample: a row's priority is its weight in the loss over a uniform number, and
 * the highest are kept. So a heavy row is never missed, and a light one stands for several. */
#pragma once

#include "evaluate/holdout.h"

typedef struct {
    double priority;
    size_t row;
} sample_place;

/* Zeroed but for `rows.model`, `most` and `key`, it is empty. */
typedef struct {
    holdout rows;
    size_t most;
    uint64_t key;

    size_t offered;     /* rows with a weight above zero */
    sample_place *heap; /* one for each row kept, with the lowest priority first */
    size_t heap_capacity;
    double threshold; /* the highest priority of a row that was not kept */
} row_sample;

status row_sample_offer(row_sample *s, const holdout *batch);

/* A kept row's own weight, raised to make up for the rows like it that were not kept. */
double row_sample_weight(const row_sample *s, size_t row);
void row_sample_free(row_sample *s);
