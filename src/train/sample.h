/* A few hundred of a regression's rows, for a plot of predicted against actual: validation rows, or
 * training rows if there are none. They are chosen by number, so any ranks choose the same. */
#pragma once

#include "train/run.h"

/* Collective. Sets the run's `sample`, once the rows are loaded. */
status sample_take(run *r);

/* A new object with the sample's targets, and what the best model makes of them. */
status sample_predict(const run *r, json_t **object);
