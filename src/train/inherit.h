/* --init-from: a new run that keeps a model's network, featuriser and labels. */
#pragma once

#include "train/run.h"

/* Collective. Loads the model, and gives the settings that it decides. */
status inherit_model(run *r);
