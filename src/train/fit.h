/* Fitting a featuriser to the training rows' statistics. */
#pragma once

#include "train/settings.h"
#include "train/survey.h"

/* Reads --transform into the survey, before it is taken. */
status fit_choose_transforms(survey *v, const settings *s, const schema *columns);

status fit_featuriser(model *m, const settings *s, const survey *v);
