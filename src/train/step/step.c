/* Training steps. One parallel region runs many, and allocates nothing.
 *
 * A pass has two phases. In propagation, each thread takes its samples forward and backward. In
 * summation, each sums the gradient of the weights that it owns, over all the pass's samples in
 * order. No sum follows the number of threads, so that cannot change a bit. division.h tells how
 * the work is divided. */
#include "train/step/step.h"

#include <math.h>

#include "base/clock.h"
#include "train/step/propagation.h"
#include "train/step/search.h"
#include "train/step/summation.h"

static worker take_place(const stepper *s, size_t thread)
{
    worker w = {s, {thread, s->threads, s->barrier}, .post = formation_post(&s->formation, thread)};
    crew *c = &s->crews[w.post.has_crew ? w.post.crew : 0];
    w.post.in_crew.barrier = &c->barrier;
    w.post.in_group.barrier = w.post.has_group ? &c->group_barriers[w.post.group] : NULL;
    w.pass = &c->pass;
    const network *n = w.pass->network;
    for (size_t i = 0; i < n->layer_count; i++) {
        w.summed[i] = division_block(&n->layers[i], s->kernels, w.post.in_crew);
        w.updated[i] = division_block(&n->layers[i], s->kernels, w.in_rank);
    }
    return w;
}

/* The last step's sum left the other ranks' entries here. */
static void clear_other_lookups(const worker *w)
{
    const stepper *s = w->stepper;
    range mine = range_part(s->order.size, 1, w->in_rank.index, w->in_rank.count);
    size_t before = size_clamp(s->order.strata.begin, mine.begin, mine.end);
    size_t after = size_clamp(s->order.strata.end, mine.begin, mine.end);
    lookups_clear(&s->optimiser.lookups, (range){mine.begin, before});
    lookups_clear(&s->optimiser.lookups, (range){after, mine.end});
}

/* Finds the loss and the gradient of this rank's rows. */
static void step_gradient(const worker *w)
{
    const stepper *s = w->stepper;
    if (w->pass->network->table_rows)
        clear_other_lookups(w);
    range partials = stepper_partials(s, w->post);
    for (size_t partial = partials.begin; partial < partials.end; partial++)
        for (size_t i = 0; i < s->division.passes; i++) {
            if (w->post.has_group)
                propagation_run(w, partial, i);
            member_wait(w->post.in_crew);
            summation_add_pass(w, partial, i);
            member_wait(w->post.in_crew);
        }
    summation_finish(w);
}

/* Adds the ranks' totals. Only the thread that started MPI may call it, and times that. */
static void step_reduce(const worker *w, double *seconds)
{
    const stepper *s = w->stepper;
    if (s->ranks->size == 1)
        return;
    if (w->in_rank.index == 0) {
        double start = clock_seconds();
        communicator_sum_gradient(s->ranks, s->total, s->exchanged_count);
        *seconds = clock_seconds() - start;
    }
    member_wait(w->in_rank);
}

static void step_update(const worker *w)
{
    const optimiser *o = &w->stepper->optimiser;
    if (!stepper_updates_at_once(w->stepper))
        optimiser_update(o, w->rule, w->updated, w->in_rank);
    else if (o->network->table_rows) /* step_gradient updated the layers */
        optimiser_update_table(o, &w->rule, w->in_rank);
    else
        return;
    member_wait(w->in_rank);
}

typedef struct {
    const stepper *stepper;
    step_limits limits;
    position start, reached;
} step_range;

/* One thread's part of stepper_run. Every thread keeps its own copy of the position. */
static void run_steps(void *context, size_t thread)
{
    step_range *e = context;
    const stepper *s = e->stepper;
    uint64_t mode = float_mode_enter();
    worker w = take_place(s, thread);
    w.until = e->limits.until;
    position at = e->start;
    for (size_t shuffled = s->shuffled_window; at.step < e->limits.end;) {
        size_t window = batch_order_window(&s->order, at.step);
        if (window != shuffled && (s->order.steps > 1 || shuffled == SIZE_MAX)) {
            batch_order_shuffle(&s->order, shuffled = window, thread, s->threads);
            member_wait(w.in_rank);
        }
        double rows = (double)s->order.counts[batch_order_turn(&s->order, at.step)];
        w.step = at.step;
        w.rule = optimiser_rule(s->settings, at.step - s->schedule.first_step,
                                schedule_rate(&s->schedule, at.step, e->limits.halvings));

        step_gradient(&w);
        double *seconds = &s->exchange_seconds[at.step - e->start.step];
        if (s->bfgs) {
            search_step(s, w.in_rank, seconds);
        } else {
            step_reduce(&w, seconds);
            step_update(&w);
        }

        if (!isfinite(s->total[SUM_LOSS]))
            break;
        at = (position){at.step + 1, at.loss_sum + s->total[SUM_LOSS] * rows, at.rows + rows};
        if (s->total[SUM_INTERRUPT] > 0)
            break;
    }
    float_mode_restore(mode);
    if (thread == 0)
        e->reached = at;
}

bool stepper_run(stepper *s, position *at, step_limits limits)
{
    limits.end = size_min(limits.end, at->step + MOST_STEPS_AT_ONCE);
    step_range e = {s, limits, .start = *at};
    if (s->bfgs)
        search_enter(s);
    threads_run(s->threads, run_steps, &e);
    if (s->bfgs)
        search_leave(s);
    *at = e.reached;
    s->shuffled_window = batch_order_window(&s->order, at->step - 1);
    return isfinite(s->total[SUM_LOSS]);
}
