/* Label smoothing leaves a model less sure than it should be. Calibration multiplies its last
 * layer by the factor that gives the least log loss on the validation rows, which changes no
 * predicted class. */
#pragma once

#include "train/scorer.h"

/* Collective. Finds the factor from `rows` rows in all. It is 0 if a request to stop came first. */
status calibrate_find_factor(scorer *s, holdout *validation, size_t rows, const float *parameters,
                             double *factor);
