/* Runs many rows through a model, in fp32, on OpenMP threads. A row's result does not depend on
 * the rows around it or on the number of threads. */
#pragma once

#include "model/model.h"
#include "model/pass.h"

/* A zeroed predictor is empty. One thread at a time may use it. */
typedef struct {
    pool memory;
    const model *model;
    size_t threads;
    pass *passes;  /* one per thread */
    float **slots; /* per thread: its rows, encoded */
} predictor;

/* Rows to run, given in one of two forms, and where the results go. */
typedef struct {
    size_t count;
    const double *raw; /* [count][inputs], or NULL */
    const float
        *encoded; /* [count][stride]: slots, then the encoded targets if losses are wanted */
    size_t stride;
    bool rejects; /* a raw row with an unusable value gets NaN, rather than being imputed */
    const float *parameters; /* NULL for the model's own */

    double *outputs; /* [count][outputs]: probabilities, or values in the targets' units */
    float *losses;   /* [count], unweighted; or NULL */
} prediction;

/* `rows` is about how many one call will bring: a few need less memory and fewer threads. */
status predictor_start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows);

/* Returns how many raw values were unusable (see featuriser_encode). */
size_t predictor_run(const predictor *p, const prediction *job);
void predictor_free(predictor *p);
