/* Counts the raw rows that lie far outside the range that a model was trained on. */
#pragma once

#include "model/model.h"

/* A zeroed watch is empty. */
typedef struct {
    pool memory;
    const model *model;
    double *low, *high; /* for each raw value: what is far outside lies beyond these */
    size_t *counts;     /* for each raw value */
    size_t rows;
} range_watch;

status range_watch_start(range_watch *w, const model *m);
void range_watch_add(range_watch *w, const double *raw, size_t rows);
void range_watch_free(range_watch *w);
