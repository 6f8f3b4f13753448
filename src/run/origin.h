/* How a new run begins: from nothing, or from the model that --init-from names. */
#pragma once

#include "run/checkpoint.h"

/* Collective. Starts the log in an empty checkpoint. With --init-from it also loads the model, and
 * gives the settings that this decides. */
status origin_begin_run(checkpoint *c, settings *s, communicator *ranks);

/* Gives the settings what this model decides for a run that starts from it, or refuses it. */
status origin_inherit(settings *s, const model *m, const char *name);

/* Whether a stored run began from this model, or from a copy of it. Where the model is gone, or
 * the run has put `own_model` in its place, the path must do. */
bool origin_is(const run_log *log, const char *model_path, const char *own_model);
