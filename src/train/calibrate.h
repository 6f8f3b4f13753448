/* Label smoothing leaves a model less sure than it should be. Calibration multiplies its last
 * layer by the factor that gives the least log loss on the validation rows, which changes no
 * predicted class. */
#pragma once

#include "train/run.h"

/* Collective. Finds the factor for the best model and applies it, unless asked to stop. */
status calibrate_best(run *r, bool *complete);

/* Makes the best model the calibrated one, if the run's state has a factor. */
status calibrate_apply(run *r);

/* For a finished run that goes on: back to the best model as it was, with its own metrics. */
void calibrate_undo(run *r);
