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
    const kernels *kernels;
    size_t threads;
    size_t capacity;  /* of every pass */
    size_t turn_rows; /* that a thread takes through one network, before the next */
    pass *passes;     /* per thread: it serves every network */
    float **slots;    /* per thread: its rows, encoded */
    double **wide;    /* per thread: one raw row, or its outputs */
    double **blends;  /* per thread: one for each row of a turn */
} predictor;

/* How many of `threads` it pays to wake for this many rows. */
size_t predictor_useful_threads(const model *m, size_t threads, size_t rows);

/* `rows` is about how many one call will bring: a few need less memory and fewer threads. */
status predictor_start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows);

/* The same for jobs like this one. If it asks for no deviations, nothing is set up for them. */
status predictor_start_for(predictor *p, const model *m, const kernels *k, size_t threads,
                           const prediction *job);

/* Returns how many raw values were unusable (see featuriser_encode). Call it in the caller's own
 * float mode, which any thread that it starts inherits and keeps. */
size_t predictor_run(const predictor *p, const prediction *job);
void predictor_free(predictor *p);
