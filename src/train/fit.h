/* Fitting a featuriser to the training rows' statistics. */
#pragma once

#include "train/census.h"
#include "train/settings.h"

/* Reads --transform into the census, before it is taken. */
status fit_choose_transforms(census *v, const settings *s, const schema *columns);

status fit_featuriser(model *m, const settings *s, const census *v);
