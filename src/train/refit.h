/* Under --refit, or where the latest rows validate, training has a second part, in which the best
 * model goes on to learn from them too. The shard has them from the start, with a weight of zero
 * until then. */
#pragma once

#include "train/trainer.h"

/* Whether that part is still to come. */
bool refit_is_ahead(const trainer *t);

/* Goes back to the best weights, with the optimiser and the schedule as new. */
void refit_begin(trainer *t);

/* For a state that is in that part, does what refit_begin did to the plan, and to the shard. */
void refit_restore_plan(trainer *t);
void refit_restore_shard(trainer *t);
