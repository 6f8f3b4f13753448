/* Scoring the model on held-out rows, and what follows from the score. */
#pragma once

#include "train/run.h"

/* Sees each slice of rows just after it is scored, while the holdout has its outputs. */
typedef struct {
    void (*look)(void *context, const holdout *h, range rows);
    void *context;
} inspector;

/* Collective. Scores these weights into r->metrics. `*complete` is false if a request to stop cut
 * it short. `also` may be NULL. */
status validate_holdout(run *r, holdout *h, const float *parameters, const inspector *also,
                        bool *complete);

/* Collective. Validates, adds a row to the history, and keeps the model if it is the best so far.
 * If a request to stop cuts it short, nothing changes, and it is done again on resuming. */
status validate_and_record(run *r);
