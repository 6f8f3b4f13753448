/* --init-from: a new run that keeps a model's network, featuriser and labels. */
#pragma once

#include "train/run.h"

/* Collective. Loads the model, and gives the settings that it decides. */
status inherit_model(run *r);

/* Makes the settings that describe a network the model's, and refuses any that differ. */
status inherit_network(settings *s, const model *m);

/* Whether a resumed run started from the model that --init-from names, or from a copy of it. */
bool inherit_is_origin(const run *r);
