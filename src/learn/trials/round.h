/* A round of trials. Each is trained by one rank alone, so its result has the same bits wherever
 * it runs, and ranks and threads can take different ones. */
#pragma once

#include "learn/trials/sample.h"

typedef enum { TRIAL_PENDING, TRIAL_SCORED, TRIAL_DIVERGED, TRIAL_REFUSED } trial_outcome;

typedef struct {
    /* Set by the caller. */
    const settings *settings; /* all settled */
    size_t fold;
    double cost; /* its likely time, in any unit that the round shares; the same on every rank */

    trial_outcome outcome;
    double score; /* lower is better */
    double seconds;
    double bytes; /* from round_measure */
    size_t rank;  /* that it was dealt to */
} trial;

typedef struct {
    const trial_sample *sample;
    const byte_buffer *start; /* the file of the model that every trial starts from, or NULL */
    metric judge;             /* what a trial is scored by */
    bool scores_last; /* the last step's model, and not the best, as the real run will keep */
    bool forgives;    /* a trial that the trainer refuses; otherwise that is the round's failure */
    const workplace *at;
    size_t threads;
    double memory;        /* that the process must stay within, or 0 */
    const char *activity; /* for the progress */
} trial_round;

/* Collective. Runs the pending trials, and gives every rank their results. After a request to
 * stop, some are still pending. */
status round_run(const trial_round *r, trial *trials, size_t count);

/* Collective. Plans this rank's trials without training them. Gives the most that the process would
 * hold. */
status round_measure(const trial_round *r, trial *trials, size_t count, double *bytes);
