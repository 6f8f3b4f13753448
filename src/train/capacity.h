/* Refusals of a run that is too large for its nodes' memory and disk. Within what the nodes have,
 * footprint.h keeps a run to --memory. */
#pragma once

#include "train/plan.h"

/* Refuses far too many rows, before any time goes into reading them. */
status capacity_check_rows(const problem *data, const workplace *at);

/* Refuses a planned network, or the rows beside it, if there is no room. */
status capacity_check_plan(const plan *p, const train_state *state, const problem *data,
                           const statistics *v, const workplace *at);
