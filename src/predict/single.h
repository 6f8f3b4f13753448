/* One row through one network, with the same bits as a pass gives. Here vectors run over a layer's
 * outputs, so its weights are transposed. Callers have entered the kernels' float mode. */
#pragma once

#include "model/model.h"

typedef struct {
    const model *model;
    const kernels *kernels;
    matrix by_input[MOST_LAYERS]; /* [inputs][outputs] */
    size_t widest, panel_floats;
    size_t trace_at[3 * MOST_LAYERS + 1]; /* where each operation's trace starts; then the end */
    float *zeros;                         /* [widest] */
} single_predictor;

/* What one row is worked on in. */
typedef struct {
    float *slots, *value, *next; /* [widest] */
    float *panel;
    double *wide; /* a raw row or its outputs */
    float *trace; /* what each operation keeps for the way back; or NULL */
} row_scratch;

status single_start(single_predictor *p, const model *m, const kernels *k, pool *memory);

/* The bytes of scratch that a call needs, and their parts. They start a cache line. */
size_t single_scratch_size(const single_predictor *p, bool traces);
row_scratch single_scratch(const single_predictor *p, bool traces, void *bytes);

/* Leaves the outputs in `value`, followed by any z of their noise, and their slopes, unless they
 * are a softmax's, in `next`. Returns false for a row with an unusable value. */
bool single_forward(const single_predictor *p, const double *raw, row_scratch *s);

/* After a traced forward pass: `value` goes from a gradient by the last z to that by the inputs. */
void single_backward(const single_predictor *p, row_scratch *s);
