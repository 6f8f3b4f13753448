/* Fitting a featuriser to the training rows' statistics. */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

status fit_featuriser(model *m, const settings *s, const statistics *v);

/* Shapes the network between the model's featuriser and its targets. */
void fit_network(model *m, const settings *s);

/* For a model that is trained further: its inputs' ranges take in the new rows. */
void fit_widen_ranges(featuriser *f, const statistics *v);
