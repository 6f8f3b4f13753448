/* The loss of predictions that are a mix of several networks'. It uses the loss and the scale of
 * the member with the greatest share, with mse in place of gaussian. */
#pragma once

#include "predict/predictor.h"

/* Fills in the `losses` of a job that has run, from its `outputs` and its encoded targets. */
status output_losses(const model *m, const kernels *k, const prediction *job);
