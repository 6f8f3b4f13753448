/* What a reader must understand to predict with a model. A file lists these by name, and a reader
 * refuses a name that it lacks, so it never predicts from the part of a model that it knows. */
#pragma once

#include "model/model.h"

/* Marks the checkpoint of a run with folds, which is no model. */
#define REQUIRES_FOLDS "folds"

/* Adds a model's requirements to a stamp. Returns the oldest version of the model format whose
 * readers can be trusted with it. */
int requirements_list(const model *m, stamp *s);

/* Whether this build understands a requirement. */
bool requirement_is_met(const char *name);
