/* A turn: a trainer that is set up to take one trainee further. */
#pragma once

#include "learn/folds/roster.h"

/* A zeroed turn is not under way. It must not move while it is. */
typedef struct {
    trainee *trainee;
    settings settings;
    trainer trainer;
    double clock; /* as of the trainee's seconds */
} turn;

/* These are collective among the ranks of `at`. Call turn_end whatever happens. */
status turn_begin(turn *u, trainee *who, const settings *given, problem data, workplace at);

/* Trains for a moment, and no further than the trainee's step `limit`. That may finish the trainee.
 * Divergence is no failure, and only changes its stage. */
status turn_advance(turn *u, size_t limit);

/* Makes the trainee fit to be stored: if its weights are not finite, it has diverged. */
status turn_check(turn *u);

void turn_end(turn *u);
