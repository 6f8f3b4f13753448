/* The gradient by a layer's parameters, summed over a pass's samples in their order. */
#pragma once

#include "model/net/pass.h"

/* dW = dZ X^T over the first `samples`, for one block, into `to`, which starts at the block. */
void gradient_of_weights(const pass *p, size_t samples, size_t layer_index, weight_block block,
                         const matrix *to, bool accumulate, upcoming next);

/* db = the sum of dZ, and likewise for layer norm, into an array laid out like the parameters. */
void gradient_of_vectors(const pass *p, size_t samples, size_t layer_index, range rows,
                         float *gradient, bool accumulate);

/* dX = W^T dZ for the inputs that are embeddings, into `by_embeddings`, for some whole panels. */
void gradient_of_embeddings(const pass *p, const float *parameters, range samples);
