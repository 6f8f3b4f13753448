/* A look at a new run's columns before training: which count the rows, and which split them. */
#pragma once

#include "cluster/communicator.h"
#include "data/dataset.h"
#include "train/settings/settings.h"

/* Collective. Leaves out row counters and the identifier of groups, and adds each to `left_out`, an
 * object of names and reasons. It may set --split. If `is_fixed`, the inputs are a model's, and all
 * stay. */
status column_review(dataset *d, settings *s, communicator *ranks, bool is_fixed, json_t *left_out);

/* Leaves out what a review did, for a run that goes on. `left_out` may be NULL. */
status column_review_repeat(dataset *d, json_t *left_out);

/* Has the rows carry the column that --split names. */
status column_review_bind_split(dataset *d, const settings *s);
