/* From the statistics of the rows to a whole plan: every setting settled, the model shaped and the
 * steps counted. Nothing large is allocated. */
#pragma once

#include "train/problem.h"
#include "train/rows/statistics.h"
#include "train/setup/defaults.h"
#include "train/state.h"

/* It does not change once training starts. */
typedef struct {
    const settings *settings;
    bool task_was_inferred;
    size_t validation_rows;
    bool refits; /* they are among the order's rows, and are learnt at the end (refit.h) */
    const char
        *lost_weight; /* the column that weighted the starting model's rows, if these lack it */
    metric telling_metric; /* the one to show, unless --monitor names another */
    batch_order order;
    residence residence; /* of every rank's shard, from footprint_fit */
    schedule schedule;
    size_t record_period;             /* steps from one record to the next */
    size_t step_threads, all_threads; /* that are worth using in a step, and that this rank has */
    double rank_bytes; /* for whoever prints the plan to set, from footprint_estimate */
} plan;

situation plan_situation(const problem *data, state_origin origin);

/* Collective. Settles what must be known first, and plans the split. */
status plan_before_reading(statistics *v, settings *s, const problem *data, train_state *state,
                           const workplace *at);

/* The threads that gather a table's statistics and encode it. */
size_t plan_reading_threads(const settings *s, const row_source *rows, const workplace *at);

/* Collective. Reads the rows for their statistics. */
status plan_read_rows(statistics *v, const settings *s, const problem *data,
                      const train_state *state, const workplace *at, const progress *loading);

/* Refuses rows of which none trains. */
status plan_check_rows(const statistics *v);

/* Collective. Settles the other settings, and the state's model but for its weights. */
status plan_make(plan *p, settings *s, train_state *state, const problem *data, const statistics *v,
                 const workplace *at);

/* A stepper with all that its caller sets, but for its shard. */
stepper plan_stepper(const plan *p, const train_state *state, const workplace *at);

/* The rows that do not validate. */
static inline size_t plan_training_rows(const plan *p)
{
    return p->order.rows - (p->refits ? p->validation_rows : 0);
}

/* BFGS gains as much from step 10 to 20 as from 1,000 to 2,000, so its records grow apart. */
static inline bool plan_spreads_records(const plan *p)
{
    return p->settings->optimiser == OPTIMISER_BFGS && !p->settings->validate_every;
}

/* The steps from one record to the next, about here. Spread, there are 16 to each doubling. */
static inline size_t plan_record_period(const plan *p, size_t step)
{
    size_t period = p->record_period;
    while (plan_spreads_records(p) && 32 * period <= step)
        period *= 2;
    return period;
}

static inline double plan_epochs(const plan *p, size_t step)
{
    return (double)step / (double)p->order.steps;
}
