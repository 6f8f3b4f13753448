/* A batch's way through the network, forward and backward.
 *
 * Activations are feature-major, in panels of samples as wide as the register tile. Vectors run
 * over samples and weights are broadcast, so weights are never packed and no width is wasteful. */
#pragma once

#include "base/threads.h"
#include "model/features/row_layout.h"
#include "model/net/weight_copies.h"

typedef enum { PASS_PREDICT, PASS_TRAIN } pass_purpose;

/* The network's inputs, or what one layer made of them. All but `by_sample` are [unit][sample].
 * In prediction only the last stage has a `slope`, as room for the loss to work in. */
typedef struct {
    size_t units;
    matrix value;     /* the activations; after the backward pass, the gradient by z */
    matrix slope;     /* their derivative by z; under layer norm, then the gradient by its output */
    matrix by_sample; /* the activations as [sample][unit], for the next layer's gradient */
    matrix paired;    /* `value` in bf16, paired along units */
    matrix narrowed;  /* the gradient by z in bf16, paired along samples */
    matrix normal;    /* layer norm's, with `inverse_deviation` */
    float *inverse_deviation;
} stage;

typedef struct {
    /* Set by the caller. */
    const kernels *kernels;
    const network *network;
    const featuriser *features;
    pass_purpose purpose;
    size_t capacity, width; /* samples in all, and in a panel */
    row_layout layout;
    const weight_copies *copies; /* one per layer, or NULL */
    float dropout;

    /* Set by pass_allocate. Before a pass, the caller fills the arrays that have one per sample. */
    const float **rows; /* encoded rows; a vector's worth past each must be readable */
    float *row_weights, *losses;
    uint32_t *dropout_keys;
    const float *blank_row; /* for the samples that only fill a panel */
    float *expanded;
    matrix targets;
    matrix by_embeddings; /* the gradient by the inputs that were looked up */
    stage stages[MOST_LAYERS + 1];
} pass;

/* One thread's part in a pass: some panels, and within each layer a part of its units. The last
 * panel may end early, at a whole vector: what lies in the rest of it means nothing, and reaches no
 * other lane. Every member of the group has the same samples, and makes the same calls. */
typedef struct {
    range samples;
    member in_group;
} share;

/* For work that needs all of a sample's units, a group's members divide the samples instead. */
range share_samples(const share *s, size_t grain);

/* A matrix of zeros in panels of `width` columns, with its rows padded. */
status panels_allocate(matrix *m, pool *memory, size_t rows, size_t columns, size_t width);

/* A tile's width, or less for so few samples that they would fill only half of it. */
size_t pass_panel_width(const kernels *k, size_t samples);
status pass_allocate(pass *p, pool *memory);

/* Has a pass that predicts serve another network, which needs no more room in any stage, and no
 * operation that the pass was not allocated for. */
void pass_turn_to(pass *p, const network *n, const featuriser *f, row_layout layout);

static inline bool pass_is_bf16(const pass *p, size_t layer_index)
{
    return p->copies && layer_index < p->network->layer_count &&
           p->copies[layer_index].along_inputs;
}

static inline const stage *pass_output(const pass *p)
{
    return &p->stages[p->network->layer_count];
}

/* The panel of a stage's `value` that starts at this sample. */
panel pass_panel(const pass *p, const stage *s, size_t sample);

/* From `rows` to the first stage, and to `targets` if the rows have them. */
void pass_gather(const pass *p, const float *parameters, bool with_targets, const share *s);

/* From the first stage to the last layer's z. The first product fetches `next` on the side. */
void pass_forward(const pass *p, const float *parameters, const share *s, upcoming next);

/* From z to `losses`, and to the gradient by z. */
void pass_loss(const pass *p, const objective *o, const share *s);

/* From the gradient by the last z to that by every z. */
void pass_backward(const pass *p, const float *parameters, const share *s);
