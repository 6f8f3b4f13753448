/* A network's shape, and where its parameters lie in one flat array. */
#pragma once

#include "base/memory.h"
#include "kernels/kernels.h"
#include "store/archive.h"

enum { MOST_HIDDEN_LAYERS = 64, MOST_UNITS = 1 << 24 };

/* The last four are offsets into the parameters, or into any array laid out like them.
 * weight is [outputs][stride]; gain and shift exist only where layer norm does. */
typedef struct {
    size_t inputs, outputs, stride;
    bool normalised;
    size_t weight, bias, gain, shift;
} layer;

typedef struct {
    size_t layer_count;
    layer layers[MOST_HIDDEN_LAYERS + 1];
    activation activation;
    bool layer_norm;
    size_t parameter_count; /* padding included, which stays zero */
    size_t unit_count;      /* inputs and every layer's outputs */
    size_t weight_count;    /* as a person would count them */
} network;

/* Indexed by `activation`. */
extern const char *const activation_names[];

/* `sizes` has the inputs, each hidden width and the outputs: layer_count + 1 in all. */
network network_shape(const size_t *sizes, size_t layer_count, activation a, bool layer_norm);

/* The floats from one row of a matrix to the next, chosen so that rows share no cache sets. */
size_t padded_stride(size_t columns);

static inline size_t network_outputs(const network *n)
{
    return n->layers[n->layer_count - 1].outputs;
}

/* Weights and biases start uniform in +-1/sqrt(inputs), and gains at 1. */
void network_initialise(const network *n, float *parameters, uint64_t seed);

/* Writes or reads an array laid out like the parameters, as <group>/<layer>/weight and so on. */
status network_exchange(const network *n, archive *a, const char *group, float *values);
