/* The gradient by a layer's parameters, summed over a pass's samples in their order. */
#pragma once

#include "train/team.h"

/* dW = dZ X^T for one piece, into `to`, whose first element is the piece's. */
void gradient_of_weights(const pass *p, size_t layer_index, piece part, const matrix *to,
                         bool accumulate);

/* db = the sum of dZ, and likewise for layer norm, into an array laid out like the parameters. */
void gradient_of_vectors(const pass *p, size_t layer_index, range rows, float *gradient,
                         bool accumulate);
