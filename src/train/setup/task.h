/* What the network is to predict, and how that is scored: decided from the settings and statistics.
 */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

/* Infers the task unless the settings give or imply it. */
status task_choose(settings *s, const statistics *v, const columns *targets);

/* Sets up a new model's labels and target scaling, once the loss and --scale are settled. */
status task_fit_targets(model *m, const settings *s, const statistics *v);

/* Sets the objective and class weights, and refuses settings or data that do not suit the task. */
status task_set_objective(model *m, const settings *s, const statistics *v);
