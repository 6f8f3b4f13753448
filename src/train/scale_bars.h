/* A network learns its noise from rows that it also fits, and so makes it too small. This scales
 * each target's error bars until their 90% intervals cover 90% of the validation rows. */
#pragma once

#include "train/scorer.h"

/* Collective. The bars are those of the holdout's model, and stay unscaled if a request to stop
 * comes first. */
status scale_bars(scorer *s, holdout *validation, const float *parameters, error_bars *bars);

/* Collective. For a refit, which has learnt the validation rows and takes its noise for smaller
 * yet. Bars that were scaled for `validated` get, under `refitted`, the same typical width on those
 * rows. They become unscaled if a request to stop comes first. */
status scale_bars_for_refit(scorer *s, holdout *validation, const float *validated,
                            const float *refitted, error_bars *bars);
