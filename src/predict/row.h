/* A row or a few through a whole model, as a solver calls it: no allocation, no threads, and the
 * same bits as the predictor gives. Callers have entered the kernels' float mode. */
#pragma once

#include "predict/prediction.h"
#include "predict/single.h"

typedef struct {
    const model *model;
    const kernels *kernels;
    single_predictor *networks;
    size_t network_bytes[2]; /* the most scratch that one needs: to predict, and to differentiate */
} row_predictor;

status row_predictor_start(row_predictor *p, const model *m, const kernels *k, pool *memory);

/* The bytes of scratch that a call needs. They start a cache line. */
size_t row_scratch_size(const row_predictor *p, bool differentiates);

/* In both, a row with an unusable value gets NaN. */
void row_predict(const row_predictor *p, const prediction *job, range rows, void *scratch);

/* The job's outputs are [count][outputs][inputs]. */
void row_differentiate(const row_predictor *p, const prediction *job, range rows, void *scratch);
