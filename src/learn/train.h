/* Training as one call: rows and settings in, a model out. */
#pragma once

#include "train/problem.h"
#include "train/settings/settings.h"

/* A zeroed result is empty. */
typedef struct {
    model model;
    settings settings;         /* with all that was left unset filled in */
    json_t *validation, *test; /* from metrics_to_json, or NULL */
    json_t *trials;            /* the table of trials_settle, or NULL */
} trained;

/* Collective. It writes no file and keeps nothing between calls, so several threads may call it at
 * once, each with sources and a communicator of its own. After a failure, or a request to stop,
 * which returns STATUS_PAUSED, `*result` is empty and the same arguments can be used again.
 * `shown` may be NULL. */
status train_model(const problem *data, const settings *given, communicator *ranks,
                   const progress *shown, trained *result);

void trained_free(trained *result);
