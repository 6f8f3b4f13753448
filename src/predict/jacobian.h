/* The outputs' derivatives by the raw inputs: a pass forward, and one back for each output. */
#pragma once

#include "predict/single.h"

/* The job's outputs are [count][outputs][inputs], and NaN for a row with an unusable value.
 * The scratch must have been made with `traces`. */
void jacobian_of_row(const single_predictor *p, const prediction *job, size_t row, row_scratch *s);
