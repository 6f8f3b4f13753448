/* The loss of predictions that no one network made. It is the loss of the member with the greatest
 * share, on that member's scale, with mse in place of gaussian. */
#pragma once

#include "predict/predictor.h"

/* Fills in the `losses` of a job that has run, from its `outputs` and its encoded targets. */
status output_losses(const model *m, const kernels *k, const prediction *job);
