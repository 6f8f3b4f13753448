/* From the statistics of the rows to a whole plan. */
#include "train/plan.h"

#include "train/capacity.h"
#include "train/checks.h"
#include "train/rows/split_bound.h"
#include "train/rows/split_choice.h"
#include "train/setup/defaults.h"
#include "train/setup/fit_features.h"
#include "train/setup/inherit.h"
#include "train/setup/shuffle.h"
#include "train/setup/task.h"
#include "train/setup/transforms.h"

situation plan_situation(const problem *data, state_origin origin)
{
    return (situation){data->rows, data->validation != NULL, origin == ORIGIN_MODEL};
}

static status settle_for_reading(settings *s, const problem *data, train_state *state,
                                 communicator *ranks)
{
    situation run = plan_situation(data, state->origin);
    state->has_version_2_rules = true;
    if (state->origin == ORIGIN_MODEL && !data->validation)
        TRY(inherit_validation(s, &state->model, data->rows->rows));
    if (split_is_open(s, data->validation))
        TRY(split_choose(s, data->rows, ranks));
    return defaults_before_reading(s, &run);
}

static status check_split(const statistics *v, const settings *s)
{
    size_t labelled = v->row_count - v->rows[ROW_UNLABELLED];
    if (s->validation == 0 || s->split.kind == SPLIT_RANDOM || v->rows[ROW_VALIDATES] ||
        labelled < 2)
        return STATUS_OK;
    return REFUSE("--split %s holds out no row, as nearly all of them must stay together: choose "
                  "another --split, or --validation 0",
                  split_names[s->split.kind]);
}

/* A run that goes on gets no defaults, here or below. So a new default cannot change its course. */
status plan_before_reading(statistics *v, settings *s, const problem *data, train_state *state,
                           const workplace *at)
{
    if (state->origin != ORIGIN_RUN)
        TRY(settle_for_reading(s, data, state, at->ranks));
    TRY(capacity_check_rows(data, at));
    TRY(split_plan(&v->split, s, data->rows));
    v->split.fold = data->fold;
    v->split.skips_weightless = state->has_version_2_rules;
    return STATUS_OK;
}

/* One thread reads a small table in less time than others may take to get a core on a busy machine,
 * at each of the batches' barriers. */
size_t plan_reading_threads(const settings *s, const row_source *rows, const workplace *at)
{
    enum { FEWEST_SHARED_VALUES = 8 << 20 };
    size_t width = rows->schema->inputs.width + rows->schema->targets.width;
    bool is_small = rows->rows / at->ranks->size * width < FEWEST_SHARED_VALUES;
    return threads_available(s->threads ? s->threads : is_small ? 1 : at->machine.threads);
}

status plan_read_rows(statistics *v, const settings *s, const problem *data,
                      const train_state *state, const workplace *at, const progress *loading)
{
    const schema *columns = data->rows->schema;
    state_origin origin = state->origin;
    TRY(split_find_bound(&v->split, data->rows, at->ranks, loading));
    if (origin == ORIGIN_NOTHING)
        TRY(transforms_choose(v, s, columns));
    TRY(statistics_gather(v, data->rows, at->ranks, plan_reading_threads(s, data->rows, at),
                          loading));
    TRY(check_split(v, s));
    if (data->needs_checks && origin != ORIGIN_RUN)
        TRY(check_training_rows(&v->census, s, origin == ORIGIN_MODEL ? &state->model : NULL));
    return transforms_find_units(v);
}

static status shape_new_model(model *m, settings *s, const situation *run, const statistics *v)
{
    TRY(schema_copy(&m->schema, run->rows->schema));
    TRY(task_choose(s, v, &m->schema.targets));
    TRY(defaults_from_statistics(s, run, v));
    TRY(task_fit_targets(m, s, v));
    TRY(fit_featuriser(m, s, v));
    fit_network(m, s);
    return STATUS_OK;
}

static status check_columns(const model *m, const problem *data)
{
    const row_source *sources[] = {data->rows, data->validation, data->test};
    const char *uses[] = {"training", "validation", "test"};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i] && !schema_fits(&m->schema, sources[i]->schema))
            return REFUSE("the %s rows do not have the model's columns", uses[i]);
    return STATUS_OK;
}

static status settle_model(train_state *state, settings *s, const problem *data,
                           const statistics *v)
{
    model *m = &state->model;
    situation run = plan_situation(data, state->origin);
    if (state->origin == ORIGIN_NOTHING)
        TRY(shape_new_model(m, s, &run, v));
    if (state->origin == ORIGIN_MODEL)
        TRY(defaults_from_statistics(s, &run, v));
    TRY(check_columns(m, data));
    if (state->origin == ORIGIN_MODEL)
        fit_widen_ranges(&m->features, v);
    if (state->origin != ORIGIN_RUN)
        TRY(task_set_objective(m, s, v));
    if (state->origin != ORIGIN_RUN)
        TRY(inherit_record(m, s));
    m->weight_name = NULL;
    return data->rows->weight_name
               ? pool_format(&m->memory, &m->weight_name, "%s", data->rows->weight_name)
               : STATUS_OK;
}

/* Rounding inputs would lose the gap between two near-equal columns. 8-bit ones lose nothing. */
static bf16_layers choose_bf16_layers(const settings *s, const train_state *state,
                                      const columns *inputs, const kernels *k)
{
    if (s->precision != PRECISION_AUTO)
        return s->precision == PRECISION_BF16 ? BF16_ALL : BF16_NONE;
    if (state->origin == ORIGIN_RUN)
        return state->bf16_layers;
    if (s->preset == PRESET_PLAIN || s->task == TASK_REGRESSION || s->optimiser == OPTIMISER_BFGS ||
        !k->native_bf16)
        return BF16_NONE;
    for (size_t c = 0; c < inputs->count; c++)
        if (!inputs->items[c].is_bytes)
            return BF16_AFTER_FIRST;
    return BF16_ALL;
}

static void plan_steps(plan *p, const train_state *state, size_t train_rows, const workplace *at)
{
    const settings *s = p->settings;
    p->order =
        batch_order_plan(train_rows, s->batch_size, s->seed, at->ranks->rank, at->ranks->size);
    batch_order_cut(&p->order, s->shuffle_block, s->shuffle_window);
    p->schedule = schedule_plan(s, p->order.steps);
    p->record_period = s->validate_every ? s->validate_every : p->order.steps;
    p->all_threads = s->threads ? s->threads : at->machine.threads;
    stepper planned = plan_stepper(p, state, at);
    workload work = stepper_workload(&planned, divide_up(s->batch_size, at->ranks->size));
    p->step_threads = threads_available(
        s->threads ? s->threads : formation_choose(&work, p->all_threads).threads);
}

/* Where one class has nearly all the rows, accuracy says little. */
static metric choose_telling_metric(const target_coder *t, const tally *classes)
{
    if (t->task == TASK_REGRESSION)
        return metric_applies(METRIC_NRMSE, t) ? METRIC_NRMSE : METRIC_RMSE;
    double total = 0;
    const tally_entry *commonest = classes->entries;
    for (const tally_entry *e = classes->entries; e < classes->entries + classes->count; e++) {
        total += e->weight;
        commonest = e->weight > commonest->weight ? e : commonest;
    }
    if (t->task != TASK_CLASSIFICATION || classes->count < 2 || commonest->weight < 0.9 * total)
        return METRIC_ACCURACY;
    if (!metric_applies(METRIC_AUC, t))
        return METRIC_BALANCED_ACCURACY;
    return commonest == classes->entries ? METRIC_AVERAGE_PRECISION : METRIC_AUC;
}

status plan_check_rows(const statistics *v)
{
    size_t train_rows = v->rows[ROW_TRAINS];
    if (train_rows == 0 && v->weightless_rows)
        return REFUSE("the training rows' weights must add up to more than zero");
    if (train_rows == 0)
        return REFUSE("no row is left to train on: of %zu, %zu have no target and %zu are held out",
                      v->row_count, (size_t)v->rows[ROW_UNLABELLED],
                      (size_t)v->rows[ROW_VALIDATES]);
    return STATUS_OK;
}

status plan_make(plan *p, settings *s, train_state *state, const problem *data, const statistics *v,
                 const workplace *at)
{
    size_t train_rows = v->rows[ROW_TRAINS];
    TRY(plan_check_rows(v));
    p->settings = s;
    p->task_was_inferred |= !settings_has(s, "task");
    s->batch_size =
        s->optimiser == OPTIMISER_BFGS ? train_rows : size_min(s->batch_size, train_rows);
    p->lost_weight = data->rows->weight_name ? NULL : state->model.weight_name;
    TRY(settle_model(state, s, data, v));
    TRY(check_bfgs_options(s));
    if (state->origin != ORIGIN_RUN)
        TRY(shuffle_suggest(s, data->rows->schema, train_rows));
    p->telling_metric = choose_telling_metric(&state->model.targets, &v->class_rows);
    state->bf16_layers =
        choose_bf16_layers(s, state, &data->rows->schema->inputs, at->machine.kernels);
    plan_steps(p, state, train_rows, at);
    p->validation_rows = v->rows[ROW_VALIDATES];
    p->refits = p->validation_rows && split_learns(&v->split, ROW_VALIDATES);
    return communicator_agree(at->ranks, capacity_check_plan(p, state, data, v, at));
}

stepper plan_stepper(const plan *p, const train_state *state, const workplace *at)
{
    batch_order order = p->order;
    order.counts_in_window = p->residence == SHARD_BY_WINDOW;
    return (stepper){.settings = p->settings,
                     .model = &state->model,
                     .kernels = at->machine.kernels,
                     .ranks = at->ranks,
                     .threads = p->step_threads,
                     .bf16_layers = state->bf16_layers,
                     .order = order,
                     .schedule = p->schedule};
}
