/* The outputs' derivatives by the raw inputs: a pass forward, and one back for each output. */
#pragma once

#include "predict/single.h"

/* Adds `part` of one network's derivatives to `sums`, [outputs][inputs]; or returns false for a row
 * with an unusable value. The scratch must have been made with `traces`. `room` is [inputs]. */
bool jacobian_add(const single_predictor *p, const double *raw, double part, row_scratch *s,
                  double *room, double *sums);
