/* The outputs' derivatives by the raw inputs: one pass forward, and one backward for each output.
 */
#pragma once

#include "model/single.h"

/* The job's outputs are [count][outputs][inputs], and NaN for a row with an unusable value.
 * The scratch traces. */
void jacobian_of_row(const single_predictor *p, const prediction *job, size_t row, row_scratch *s);
