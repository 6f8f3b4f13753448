/* Training, one phase at a time, for a caller that has things to do in between: train.h goes
 * straight through them, and a run folder saves checkpoints. Every function that takes a trainer
 * and returns a status is collective. The phases, in order:
 *
 *     trainer_read, then any trials, trainer_plan, trainer_load,
 *     trainer_advance until trainer_is_over, trainer_finish */
#pragma once

#include "train/plan.h"
#include "train/rows/held_out_rows.h"
#include "train/scorer.h"

/* What is known at the end of an epoch, or of --validate-every steps. */
typedef struct {
    double train_loss, rate;
    double values[METRIC_COUNT]; /* on the validation rows; NaN where there are none */
} record;

/* Rows that the model is scored on: this rank's, and the totals if they have a source of their own.
 */
typedef struct {
    holdout mine;
    held_out_totals totals;
    census census;
} held_out;

/* Collective. `source` may be NULL. Rows that take over `most_bytes` go to files, if they can. */
status held_out_load(held_out *h, const model *m, row_source *source, const workplace *at,
                     size_t most_bytes);
void held_out_free(held_out *h);

typedef struct {
    /* Set by the caller, who owns what they point to. The rest starts zeroed. */
    problem problem; /* its sources are not used after trainer_load */
    workplace at;
    settings *settings; /* the unset ones are filled in */
    train_state *state;
    bool draws_for_trials; /* while it reads the rows, which saves the trials a reading */

    statistics statistics; /* from trainer_read until trainer_load */
    plan plan;
    shard shard;
    bool owes_cache; /* its file is described, and not yet written (cache.h) */
    held_out validation, test;
    stepper stepper;
    scorer scorer;

    record record;       /* the latest */
    double step_seconds; /* lately */
    bool has_diverged;   /* the cause of the last failure */
} trainer;

/* Reads the training rows for their statistics. */
status trainer_read(trainer *t);

/* After trainer_read: whether the settings ask for trials on a sample. */
bool trainer_runs_trials(const trainer *t);

/* Makes the plan, and reads the held-out sources: the last input that can be refused whole. */
status trainer_plan(trainer *t);

/* Loads this rank's rows, and sets up the weights. */
status trainer_load(trainer *t);

/* The last part of trainer_load: makes a model that the run starts from the best so far. */
status trainer_score_start(trainer *t);

/* Whether the schedule has ended, or patience has run out. */
bool trainer_is_over(const trainer *t);

/* Trains for a moment, and no further than step `limit` or the next record, which it then makes.
 * A record that a request to stop cuts short changes nothing, and is made by the next call. */
status trainer_advance(trainer *t, size_t limit);

/* Calibrates and tests the best model. The state is then finished, unless asked to stop first. */
status trainer_finish(trainer *t);

/* Readies the state to be saved, by gathering what the ranks hold in parts. Fails unless the
 * weights are finite, and the same on every rank. */
status trainer_check_weights(trainer *t);

void trainer_free(trainer *t);
