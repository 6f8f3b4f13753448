/* Training as one call: rows and settings in, a model out. */
#pragma once

#include "learn/folds/fold_run.h"

/* A zeroed result is empty. */
typedef struct {
    model model;
    settings settings;         /* with all that was left unset filled in */
    json_t *validation, *test; /* from metrics_to_json, or NULL */
    json_t *trials;            /* the table of trials_settle, or NULL */
} trained;

/* What a caller may add to a training. Any of it may be left zeroed. */
typedef struct {
    const progress *shown;
    /* Called once the plan is made, before the first step. `folds` is NULL for a single network. */
    void (*tell_plan)(void *context, const trainer *t, const fold_run *folds);
    void *context;
    byte_buffer start; /* the file of a model to start from, which the settings already suit */
} train_extras;

/* Collective. It writes no file and keeps nothing between calls, so several threads may call it at
 * once, each with sources and a communicator of its own. After a failure, or a request to stop,
 * which returns STATUS_PAUSED, `*result` is empty and the same arguments can be used again. */
status train_model(const problem *data, const settings *given, communicator *ranks,
                   const train_extras *extras, trained *result);

void trained_free(trained *result);
