/* What the network is to predict, and how that is scored. */
#include "train/setup/task.h"

#include <math.h>
#include <stdio.h>

#include "train/setup/fit_targets.h"

enum { MOST_INFERRED_CLASSES = 10 };

static const column *first_category(const columns *targets)
{
    for (const column *c = targets->items; c < targets->items + targets->count; c++)
        if (c->kind == COLUMN_CATEGORY)
            return c;
    return NULL;
}

static task classes_or_labels(const statistics *v)
{
    return v->target_count == 1 || v->saw[SAW_NOT_ONE_HOT] == 0 ? TASK_CLASSIFICATION
                                                                : TASK_MULTILABEL;
}

static bool transforms_a_target(const statistics *v)
{
    for (size_t i = v->input_count; i < v->transforms.count; i++)
        if (v->transforms.transform[i] != TRANSFORM_NONE)
            return true;
    return false;
}

static status infer(const statistics *v, const column *first, task *t)
{
    size_t distinct = v->classes.count;
    *t = classes_or_labels(v);
    if (v->target_count > 1) {
        *t = v->saw[SAW_NON_BINARY] != 0 ? TASK_REGRESSION : *t;
        return STATUS_OK;
    }
    bool whole = first->kind == COLUMN_NUMBER && v->saw[SAW_FRACTION] == 0;
    if (first->kind == COLUMN_CATEGORY || first->kind == COLUMN_BOOLEAN || first->is_labels ||
        (whole && distinct <= MOST_INFERRED_CLASSES))
        return STATUS_OK;
    double low = v->classes.entries[0].value, high = v->classes.entries[distinct - 1].value;
    if (whole && distinct <= MOST_CLASSES && (low == 0 || low == 1) &&
        high - low + 1 == (double)distinct)
        return REFUSE("the target %s has every whole number from %.0f to %.0f, which may be "
                      "classes or a quantity: give --task classification or --task regression",
                      first->name, low, high);
    *t = TASK_REGRESSION;
    return STATUS_OK;
}

status task_choose(settings *s, const statistics *v, const columns *targets)
{
    task t = TASK_REGRESSION;
    if (settings_has(s, "task"))
        t = s->task;
    else if (settings_has(s, "loss"))
        t = s->loss.kind == LOSS_CROSS_ENTROPY ? classes_or_labels(v) : TASK_REGRESSION;
    else if (!settings_has(s, "output-activation") && !transforms_a_target(v))
        TRY(infer(v, targets->items, &t));
    const column *category = first_category(targets);
    if (category && v->target_count > 1)
        return REFUSE("the target %s holds categories, so it must be the only target",
                      category->name);
    if (category && t != TASK_CLASSIFICATION)
        return REFUSE("the target %s holds categories (%s), which need --task classification and "
                      "--loss cross-entropy",
                      category->name, names_describe(&category->levels, 4).text);
    if (t == TASK_CLASSIFICATION && classes_or_labels(v) != t)
        return REFUSE("the %zu targets are not one-hot, so they cannot be classes: use --task "
                      "multilabel or --task regression",
                      v->target_count);
    if (t != TASK_REGRESSION && transforms_a_target(v))
        return REFUSE("--transform names a target, which only a regression allows");
    return settings_suggest(s, "task", "%s", task_names[t]);
}

/* Whether the classes are all of a column's levels. A level that only rows of weight zero have is
 * not a class. */
static bool takes_every_level(const column *c, const statistics *v)
{
    return c->levels.count && !(c->kind == COLUMN_CATEGORY && v->weightless_rows);
}

static status name_classes(target_coder *t, const columns *targets, const statistics *v)
{
    const column *c = targets->items;
    if (targets->count > 1)
        return columns_name_values(targets, &t->labels);
    if (c->width == 1 && takes_every_level(c, v))
        return names_add_all(&t->labels, &c->levels);
    if (c->kind == COLUMN_CATEGORY) {
        for (size_t i = 0; i < v->classes.count; i++)
            TRY(names_add(&t->labels, c->levels.items[(size_t)v->classes.entries[i].value]));
        return STATUS_OK;
    }
    for (size_t i = 0; i < (c->width > 1 ? c->width : v->classes.count); i++)
        TRY(names_add(
            &t->labels,
            number_describe(c->width > 1 ? (double)i : v->classes.entries[i].value).text));
    return STATUS_OK;
}

static status refuse_unknown_target(const char *name, const split *s)
{
    if (s->folds)
        return REFUSE("the target %s is missing in every row that the network for fold %zu learns "
                      "from: leave it out of --target, or choose another --split",
                      name, s->fold + 1);
    return REFUSE("the target %s is missing in every training row: leave it out of --target", name);
}

status task_fit_targets(model *m, const settings *s, const statistics *v)
{
    target_coder *t = &m->targets;
    const columns *targets = &m->schema.targets;
    t->task = s->task;
    t->value_count = v->target_count;
    TRY(t->task == TASK_CLASSIFICATION ? name_classes(t, targets, v)
                                       : columns_name_values(targets, &t->labels));
    if (t->task == TASK_CLASSIFICATION && t->labels.count > MOST_CLASSES)
        return REFUSE("the target %s has more than %d distinct values, the most classes that a "
                      "model can have; for a quantity, use --task regression",
                      targets->items->name, MOST_CLASSES);
    TRY(targets_allocate(t, &m->memory));
    for (size_t i = 0; i < t->value_count; i++)
        if (v->moments.count[v->input_count + i] == 0)
            return refuse_unknown_target(t->labels.items[i], &v->split);
    if (t->task == TASK_REGRESSION)
        TRY(fit_regression_targets(m, s, v));
    if (t->task == TASK_CLASSIFICATION && t->value_count == 1 &&
        !takes_every_level(targets->items, v))
        for (size_t i = 0; i < t->labels.count; i++)
            t->classes[i] = v->classes.entries[i].value;
    return STATUS_OK;
}

/* Balanced weights give each class that has rows the same total, and keep the mean at 1. */
static status weigh_classes(target_coder *t, const settings *s, const statistics *v)
{
    double total = 0, present = 0;
    for (const tally_entry *e = v->classes.entries; e < v->classes.entries + v->classes.count;
         e++) {
        total += e->weight;
        present += e->weight > 0;
    }
    for (size_t i = 0; i < t->labels.count; i++)
        t->class_weights[i] = 1;
    for (const tally_entry *e = v->classes.entries; e < v->classes.entries + v->classes.count;
         e++) {
        size_t index = t->value_count > 1 ? (size_t)e->value : targets_class(t, &e->value);
        if (index >= t->labels.count)
            continue; /* refused, with its row, when the rows are loaded */
        if (e->weight <= 0 && v->least[statistics_weight_index(v)] < 0)
            return REFUSE("the weights of class %s add up to %g, and each class needs a positive "
                          "total",
                          t->labels.items[index], e->weight);
        if (s->class_weight == CLASS_WEIGHT_BALANCED && e->weight > 0)
            t->class_weights[index] = total / (present * e->weight);
    }
    return STATUS_OK;
}

static bool bounds_outputs(const settings *s)
{
    const names *items = &s->output_activation;
    return items->count > (names_find(items, activation_names[ACTIVATION_IDENTITY]) != NAME_ABSENT);
}

static status check_settings(const model *m, const settings *s)
{
    const char *task_name = task_names[s->task];
    bool regresses = s->task == TASK_REGRESSION, is_gaussian = s->loss.kind == LOSS_GAUSSIAN;
    if (regresses == (s->loss.kind == LOSS_CROSS_ENTROPY))
        return REFUSE("--loss %s does not suit %s: use %s", loss_names[s->loss.kind], task_name,
                      regresses ? "mse, mae, huber, gaussian, poisson or quantile:Q"
                                : "cross-entropy");
    if (!regresses && bounds_outputs(s))
        return REFUSE("--output-activation is for regression, and this task is %s", task_name);
    if (regresses && s->label_smoothing > 0)
        return REFUSE("--label-smoothing is for classes, and this task is regression");
    if (s->task != TASK_CLASSIFICATION && s->class_weight != CLASS_WEIGHT_NONE)
        return REFUSE("--class-weight is for classification, and this task is %s", task_name);
    if (s->task == TASK_CLASSIFICATION && s->target_weights.count)
        return REFUSE("--target-weights is for several targets, and this task is classification: "
                      "see --class-weight");
    if (s->monitor == METRIC_COVERAGE_90 || (s->monitor == METRIC_NLL && !is_gaussian))
        return REFUSE("--monitor %s %s", metric_names[s->monitor],
                      is_gaussian ? "has no best direction: use nll" : "needs --loss gaussian");
    if (!metric_applies(s->monitor, &m->targets))
        return REFUSE("--monitor %s does not apply to this %s task", metric_names[s->monitor],
                      task_name);
    return STATUS_OK;
}

status task_set_objective(model *m, const settings *s, const statistics *v)
{
    TRY(check_settings(m, s));
    m->objective.loss = s->loss.kind;
    m->objective.quantile = (float)s->loss.quantile;
    TRY(fit_error_bars(m, v));
    m->targets.may_be_partial = settings_take_partial_targets(s);
    if (s->task != TASK_REGRESSION)
        m->objective.output = s->task == TASK_MULTILABEL ? ACTIVATION_SIGMOID : ACTIVATION_SOFTMAX;
    else
        TRY(fit_check_activations(m, s));
    for (size_t i = 0; s->loss.kind == LOSS_POISSON && i < v->target_count; i++)
        if (v->least[v->input_count + i] < 0)
            return REFUSE("--loss poisson is for counts, and the target %s goes down to %g",
                          m->targets.labels.items[i], v->least[v->input_count + i]);
    if (moments_mean(&v->moments, statistics_weight_index(v)) <= 0)
        return REFUSE("the training rows' weights must add up to more than zero");
    return s->task == TASK_CLASSIFICATION ? weigh_classes(&m->targets, s, v)
                                          : fit_target_weights(m, s, v);
}
