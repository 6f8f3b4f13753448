/* Warnings and hints on a plan. */
#include "cli/train/advice.h"

#include <math.h>
#include <stdio.h>

#include "cli/listing.h"
#include "cli/train/data_text.h"
#include "learn/folds/bars.h"
#include "train/step/break_even.h"

static void warn_of_idle_options(const briefing *b, const observer *to)
{
    const settings *s = b->plan->settings;
    bool is_sgd = s->optimiser == OPTIMISER_SGD, is_adamw = s->optimiser == OPTIMISER_ADAMW;
    bool is_linear = s->hidden.count == 0, is_bfgs = s->optimiser == OPTIMISER_BFGS;
    const struct {
        const char *name;
        bool is_idle;
        const char *reason;
    } options[] = {
        {"momentum", is_adamw, "--optimizer adamw"},
        {"nesterov", is_adamw, "--optimizer adamw"},
        {"nesterov", is_sgd && s->nesterov && s->momentum == 0, "--momentum 0"},
        {"betas", is_sgd, "--optimizer sgd"},
        {"batch-size", is_bfgs, "--optimizer bfgs, whose steps take all the rows"},
        {"relative-decay", !is_bfgs, "any optimizer but bfgs"},
        {"momentum", is_bfgs, "--optimizer bfgs"},
        {"nesterov", is_bfgs, "--optimizer bfgs"},
        {"betas", is_bfgs, "--optimizer bfgs"},
        {"activation", is_linear, "--hidden none"},
        {"layer-norm", is_linear && s->layer_norm, "--hidden none"},
        {"dropout", is_linear && s->dropout > 0, "--hidden none"},
        {"split", !b->statistics->rows[ROW_VALIDATES] && s->validation_data.count,
         "--validation-data"},
        {"refit", b->roster != NULL, "folds"},
        {"monitor", !b->plan->validation_rows && s->monitor != METRIC_LOSS, "no validation rows"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_idle && names_find(b->typed, options[i].name) != NAME_ABSENT)
            observer_say(to, EVENT_WARNING, "--%s has no effect with %s", options[i].name,
                         options[i].reason);
}

static void warn_of_inherited_options(const briefing *b, const observer *to)
{
    const char *options[] = {"scale", "soft-clip", "bins", "transform"};
    for (size_t i = 0; b->state->origin == ORIGIN_MODEL && i < COUNT_OF(options); i++)
        if (names_find(b->typed, options[i]) != NAME_ABSENT)
            observer_say(to, EVENT_WARNING,
                         "--%s has no effect: --init-from keeps the model's scaling of its inputs",
                         options[i]);
}

static void warn_of_unreachable_targets(const briefing *b, const observer *to)
{
    const model *m = &b->state->model;
    const statistics *v = b->statistics;
    for (size_t i = 0; m->targets.task == TASK_REGRESSION && i < v->target_count; i++) {
        activation output = objective_output(&m->objective, i);
        double low = output == ACTIVATION_TANH ? -1 : 0;
        double high = output == ACTIVATION_SOFTPLUS ? INFINITY : 1;
        double least = v->least[v->input_count + i], greatest = v->greatest[v->input_count + i];
        bool is_bounded = output != ACTIVATION_IDENTITY && output != ACTIVATION_EXP;
        if (is_bounded && least < greatest && (least < low || greatest > high)) {
            observer_say(
                to, EVENT_WARNING,
                "the target %s runs from %g to %g, and --output-activation %s gives only %g "
                "to %g: rescale the target, or leave the option out",
                m->targets.labels.items[i], least, greatest, activation_names[output], low, high);
            return;
        }
    }
}

static void warn_of_unscaled_bars(const briefing *b, const observer *to)
{
    if (b->state->model.bars.exist && !b->plan->validation_rows)
        observer_say(to, EVENT_WARNING,
                     "with no validation rows to scale them on, the error bars may be far too "
                     "narrow: add --validation 0.1, or --folds 5");
}

/* Each fold also chooses its network's best step, so a few rows flatter it. */
static void warn_of_narrow_bars(const briefing *b, const observer *to)
{
    enum { FEWEST_ROWS = 100 };
    if (b->roster && bars_suit(b->plan->settings) &&
        b->plan->validation_rows * b->roster->folds < FEWEST_ROWS)
        observer_say(to, EVENT_WARNING,
                     "with under %d rows in the folds, the errors out of fold and the error bars "
                     "may be far too small: check them on --test-data",
                     FEWEST_ROWS);
}

/* Under --transform or --loss poisson, errors grow with the target. */
static void warn_of_even_bars(const briefing *b, const observer *to)
{
    const settings *s = b->plan->settings;
    const target_coder *t = &b->state->model.targets;
    if (!b->roster || b->roster->learns_noise || !bars_suit(s) || s->loss.kind == LOSS_GAUSSIAN)
        return;
    for (size_t i = 0; i < t->labels.count; i++)
        if (s->loss.kind == LOSS_POISSON || t->scaling.transform[i] != TRANSFORM_NONE) {
            observer_say(to, EVENT_WARNING,
                         "the error bars of %s will have one size, too narrow for its large "
                         "values: %s--preset best learns each row's",
                         t->labels.items[i],
                         s->loss.kind == LOSS_POISSON ? "" : "--loss gaussian or ");
            return;
        }
}

static void warn_of_one_class(const briefing *b, const observer *to)
{
    const target_coder *t = &b->state->model.targets;
    if (t->task == TASK_CLASSIFICATION && t->labels.count == 1)
        observer_say(to, EVENT_WARNING,
                     "the target is %s in every row, so there is nothing to learn",
                     t->labels.items[0]);
}

/* A few such rows make up nearly all of a squared error, and the rest are fitted poorly. */
static void hint_at_long_tail(const briefing *b, const observer *to)
{
    const target_coder *t = &b->state->model.targets;
    const statistics *v = b->statistics;
    if (t->task != TASK_REGRESSION || b->plan->settings->loss.kind != LOSS_MSE)
        return;
    for (size_t i = 0, value = v->input_count; i < v->target_count; i++, value++)
        if (t->scaling.transform[i] == TRANSFORM_NONE && v->least[value] > 0 &&
            statistics_deviation(v, value) > 2 * moments_mean(&v->moments, value)) {
            observer_say(
                to, EVENT_NOTE,
                "hint      the target has a long tail, from %.3g to %.3g: if relative error is "
                "what counts, add --transform '%s=log'",
                v->least[value], v->greatest[value], t->labels.items[i]);
            return;
        }
}

/* Only mpirun binds unasked. A binding that the user or the scheduler set is meant, unless more
 * threads were asked for than it leaves room for. */
static void advise_on_binding(const briefing *b, const observer *to)
{
    const machine *m = b->machine;
    size_t threads = b->plan->all_threads;
    if (m->idle_cores && threads > m->cpus && m->is_under_open_mpi)
        observer_say(to, EVENT_WARNING,
                     "%zu threads take turns on the %zu CPU%s that mpirun bound their rank to: add "
                     "--bind-to none, or --map-by slot:PE=%zu",
                     threads, m->cpus, plural(m->cpus), size_min(threads, m->cores_per_rank));
    else if (m->idle_cores && threads > m->cpus)
        observer_say(to, EVENT_WARNING,
                     "%zu threads take turns on the %zu CPU%s that their rank is bound to: give it "
                     "more, or use --threads %zu",
                     threads, m->cpus, plural(m->cpus), m->cpus);
    else if (m->idle_cores && m->is_under_open_mpi)
        observer_say(to, EVENT_NOTE,
                     "hint      mpirun's binding leaves %zu core%s idle: add --bind-to "
                     "none, or --map-by slot:PE=%zu",
                     m->idle_cores, plural(m->idle_cores), m->cores_per_rank);
}

/* Networks that train side by side each have one rank, and exchange nothing in a step. */
static void hint_at_idle_ranks(const briefing *b, const observer *to)
{
    if (b->ranks > b->roster->count)
        observer_say(to, EVENT_NOTE,
                     "hint      fewer ranks would be about as fast: each of these %zu networks "
                     "trains on one",
                     b->roster->count);
}

static void hint_at_ranks(const briefing *b, const observer *to)
{
    const plan *p = b->plan;
    const network *n = &b->state->model.network;
    communicator ranks = {.size = b->ranks};
    stepper planned = plan_stepper(p, b->state, &(workplace){&ranks, .machine = *b->machine});
    /* BFGS sums two vectors of doubles. */
    size_t floats_each = p->settings->optimiser == OPTIMISER_BFGS ? 4 : 1;
    spread now = {stepper_workload(&planned, 0),
                  p->order.size,
                  b->ranks,
                  p->all_threads,
                  b->machine->node_ranks,
                  .exchanged = floats_each * network_table_offset(n)};
    break_even even = break_even_find(now, plan_training_rows(p));
    if (even.ranks == b->ranks)
        return;
    char larger[96] = "";
    if (even.batch)
        snprintf(larger, sizeof larger, ", and %zu would need --batch-size %zu", b->ranks,
                 even.batch);
    observer_say(to, EVENT_NOTE,
                 "hint      fewer ranks would be %s: steps of this size have work for %zu%s",
                 even.is_faster ? "faster" : "about as fast", even.ranks, larger);
}

void advice_give(const briefing *b, const observer *to)
{
    data_warn(b, to);
    warn_of_idle_options(b, to);
    warn_of_inherited_options(b, to);
    warn_of_unscaled_bars(b, to);
    warn_of_narrow_bars(b, to);
    warn_of_even_bars(b, to);
    if (b->state->origin == ORIGIN_NOTHING) { /* only then have the statistics seen --transform */
        warn_of_unreachable_targets(b, to);
        warn_of_one_class(b, to);
        hint_at_long_tail(b, to);
    }
    advise_on_binding(b, to);
    if (b->roster && b->are_side_by_side)
        hint_at_idle_ranks(b, to);
    else
        hint_at_ranks(b, to);
}
