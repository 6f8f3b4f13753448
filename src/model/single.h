/* One row at a time, as a solver calls a model: no allocation, no threads, and the same bits as
 * the predictor gives. Here vectors run over a layer's outputs, so its weights are transposed. */
#pragma once

#include "model/model.h"

typedef struct {
    const model *model;
    const kernels *kernels;
    matrix by_input[MOST_HIDDEN_LAYERS + 1]; /* [inputs][outputs] */
    size_t widest, panel_floats;
} single_predictor;

status single_start(single_predictor *p, const model *m, const kernels *k, pool *memory);

/* The floats of scratch space that a call needs. */
size_t single_scratch(const single_predictor *p);

/* Returns false, with NaN outputs, for a row with an unusable value. The caller has entered the
 * kernels' float mode. */
bool single_predict(const single_predictor *p, const double *raw, float *scratch, double *outputs);
