/* A network learns its noise from rows that it also fits, and so makes it too small. This scales
 * each target's error bars until their 90% intervals cover 90% of the validation rows. */
#pragma once

#include "train/scorer.h"

/* Collective. The bars are those of the holdout's model, and stay unscaled if a request to stop
 * comes first. */
status scale_bars(scorer *s, holdout *validation, const float *parameters, error_bars *bars);
