/* Fitting a featuriser to the training rows' statistics. */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

/* Reads --transform into the statistics, before they are gathered. */
status fit_choose_transforms(statistics *v, const settings *s, const schema *columns);

status fit_featuriser(model *m, const settings *s, const statistics *v);
