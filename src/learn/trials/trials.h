/* Settling the unset options by trial. docs/defaults.md tells how, and why.
 *
 * Every candidate gets a short run on a sample of the rows. The best few get a longer one. The
 * winner's settings become the trainer's, and train longer still if that paid. */
#pragma once

#include "learn/folds/roster.h"

typedef struct {
    /* The results of earlier trials, which are not run again. New ones are added. It is an object
     * that must be the same on every rank, and whose members mean nothing to the caller. */
    json_t *memo;
    /* Collective. Called before the first trial, and whenever the memo has grown; or NULL. */
    status (*keep)(void *context);
    void *context;
    bool checks_held_out; /* before any trial, which reads the test source too */
    byte_buffer start;    /* for a run that starts from a model: that model's file */
    roster *roster;       /* under --folds, it gets the winner, or the recipes of --preset best */

    json_t *table;  /* a flat object for each candidate; NULL if there was nothing to choose */
    size_t untried; /* a dry run's candidates, */
    double untried_bytes; /* and the most that this process would hold for any of them */
} trial_log;

/* Whether trials_settle has anything to do for these settings, once trainer_read has seen them. */
bool trials_are_wanted(const trainer *t);

/* Collective, between trainer_read and trainer_plan. It reads the validation source to its end.
 * A request to stop ends it with STATUS_PAUSED. A dry run only measures the trials, and settles
 * nothing but the task. */
status trials_settle(trainer *t, trial_log *log);
