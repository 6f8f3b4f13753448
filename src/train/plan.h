/* From the statistics of the rows to a whole plan: every setting settled, the model shaped and the
 * steps counted. Nothing large is allocated. */
#pragma once

#include "train/problem.h"
#include "train/state.h"

/* It does not change once training starts. */
typedef struct {
    const settings *settings;
    bool task_was_inferred;
    size_t validation_rows;
    batch_order order;
    schedule schedule;
    size_t record_period;             /* steps from one record to the next */
    size_t step_threads, all_threads; /* that are worth using in a step, and that this rank has */
    double rank_bytes;
} plan;

/* Collective. Settles what must be known first, and reads the rows for their statistics. */
status plan_read_rows(statistics *v, settings *s, const problem *data, state_origin origin,
                      const workplace *at, const progress *loading);

/* Collective. Settles the other settings, and the state's model but for its weights. */
status plan_make(plan *p, settings *s, train_state *state, const problem *data, const statistics *v,
                 const workplace *at);

/* A stepper with all that its caller sets, but for its shard. */
stepper plan_stepper(const plan *p, const train_state *state, const workplace *at);

static inline double plan_epochs(const plan *p, size_t step)
{
    return (double)step / (double)p->order.steps;
}
