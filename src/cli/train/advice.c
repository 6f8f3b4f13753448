/* Warnings and hints on a plan. */
#include "cli/train/advice.h"

#include <math.h>

#include "cluster/cluster.h"

static void warn_of_idle_options(const run *r)
{
    const settings *s = &r->settings;
    bool is_sgd = s->optimizer == OPTIMIZER_SGD, is_adamw = s->optimizer == OPTIMIZER_ADAMW;
    bool is_linear = s->hidden.count == 0;
    const struct {
        const char *name;
        bool is_idle;
        const char *reason;
    } options[] = {
        {"momentum", is_adamw, "--optimizer adamw"},
        {"nesterov", is_adamw, "--optimizer adamw"},
        {"nesterov", is_sgd && s->nesterov && s->momentum == 0, "--momentum 0"},
        {"betas", is_sgd, "--optimizer sgd"},
        {"activation", is_linear, "--hidden none"},
        {"layer-norm", is_linear && s->layer_norm, "--hidden none"},
        {"dropout", is_linear && s->dropout > 0, "--hidden none"},
        {"monitor", !r->validation_rows && s->monitor != METRIC_LOSS, "no validation rows"},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_idle && names_find(r->typed, options[i].name) != NAME_ABSENT)
            run_say(r, EVENT_WARNING, "--%s has no effect with %s", options[i].name,
                    options[i].reason);
}

static void warn_of_unreachable_targets(const run *r)
{
    const model *m = &r->now.model;
    const census *v = &r->census;
    activation output = m->objective.output;
    if (r->settings.output_activation == OUTPUT_IDENTITY)
        return;
    double low = output == ACTIVATION_TANH ? -1 : 0;
    double high = output == ACTIVATION_SOFTPLUS ? INFINITY : 1;
    for (size_t i = 0; i < v->target_count; i++) {
        double least = v->least[v->input_count + i], greatest = v->greatest[v->input_count + i];
        if (least < greatest && (least < low || greatest > high)) {
            run_say(r, EVENT_WARNING,
                    "the target %s runs from %g to %g, and --output-activation %s gives only %g "
                    "to %g: rescale the target, or leave the option out",
                    m->targets.labels.items[i], least, greatest, activation_names[output], low,
                    high);
            return;
        }
    }
}

static void warn_of_one_class(const run *r)
{
    const target_coder *t = &r->now.model.targets;
    if (t->task == TASK_CLASSIFICATION && t->labels.count == 1)
        run_say(r, EVENT_WARNING, "the target is %s in every row, so there is nothing to learn",
                t->labels.items[0]);
}

/* A few such rows make up nearly all of a squared error, and the rest are fitted poorly. */
static void hint_at_long_tail(const run *r)
{
    const target_coder *t = &r->now.model.targets;
    const census *v = &r->census;
    if (t->task != TASK_REGRESSION || r->settings.loss.kind != LOSS_MSE)
        return;
    for (size_t i = 0, value = v->input_count; i < v->target_count; i++, value++)
        if (t->scaling.transform[i] == TRANSFORM_NONE && v->least[value] > 0 &&
            census_deviation(v, value) > 2 * moments_mean(&v->moments, value)) {
            run_say(r, EVENT_NOTE,
                    "hint      the target has a long tail, from %.3g to %.3g: if relative error is "
                    "what counts, add --transform '%s=log'",
                    v->least[value], v->greatest[value], t->labels.items[i]);
            return;
        }
}

static void hint_at_launch(const run *r)
{
    enum { FEWEST_ROWS_PER_RANK = 16 };
    size_t enough = FEWEST_ROWS_PER_RANK * cluster_size();
    if (r->machine.idle_cores)
        run_say(r, EVENT_NOTE,
                "hint      mpirun's binding leaves %zu core%s idle: add --bind-to "
                "none, or --map-by slot:PE=%zu",
                r->machine.idle_cores, r->machine.idle_cores == 1 ? "" : "s",
                r->machine.cores_per_rank);
    if (cluster_size() == 1 || r->settings.batch_size >= enough)
        return;
    if (r->stepper.batches.rows < enough)
        run_say(r, EVENT_NOTE, "hint      each rank has under %d rows: fewer ranks would be faster",
                FEWEST_ROWS_PER_RANK);
    else
        run_say(r, EVENT_NOTE,
                "hint      each rank has under %d rows in a step: fewer ranks, or a "
                "larger batch (--batch-size %zu or more), would be faster",
                FEWEST_ROWS_PER_RANK, enough);
}

void advice_give(const run *r)
{
    warn_of_idle_options(r);
    if (!r->resumed && !r->inherits_model) { /* only then has the census seen --transform */
        warn_of_unreachable_targets(r);
        warn_of_one_class(r);
        hint_at_long_tail(r);
    }
    hint_at_launch(r);
}
