/* What each recipe counts for in the model, from how well they do together out of fold. */
#pragma once

#include "learn/folds/jury.h"

/* Whether there is anything to choose, which needs a table. */
bool mixing_is_needed(const roster *r);

/* Every recipe that predicts the targets must be over. */
status mixing_choose(mixture *m, const roster *r, const fold_table *table, const workplace *at,
                     size_t threads);

/* The networks that learn only the noise get their share once they are over too. */
void mixing_share_noise(mixture *m, const roster *r);
