/* Runs many rows through a model, in fp32, on OpenMP threads. A row's result does not depend on
 * the rows around it or on the number of threads. */
#pragma once

#include "model/model.h"
#include "model/net/pass.h"
#include "predict/prediction.h"

/* A zeroed predictor is empty. One thread at a time may use it. */
typedef struct {
    pool memory;
    const model *model;
    size_t threads;
    pass *passes;  /* one per thread */
    float **slots; /* per thread: its rows, encoded */
    double **wide; /* per thread: one raw row, or its outputs */
} predictor;

/* Rows are run in panels at least this wide: one vector alone leaves the multipliers half idle. */
static inline size_t predictor_least_width(const kernels *k)
{
    return size_min(2 * k->lanes, k->tile_width);
}

/* How many of `threads` it pays to wake for this many rows. */
size_t predictor_useful_threads(const model *m, size_t threads, size_t rows);

/* `rows` is about how many one call will bring: a few need less memory and fewer threads. */
status predictor_start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows);

/* Returns how many raw values were unusable (see featuriser_encode). Call it in the caller's own
 * float mode, which any thread that it starts inherits and keeps. */
size_t predictor_run(const predictor *p, const prediction *job);
void predictor_free(predictor *p);
