/* The outputs' derivatives by the raw inputs, by backpropagation. */
#pragma once

#include "model/model.h"

/* jacobian[count][outputs][inputs]. A row with an unusable value gets NaN, and adds to `*rejected`.
 */
status jacobian_compute(const model *m, const kernels *k, const double *rows, size_t count,
                        double *jacobian, size_t *rejected);
