/* From a request to a whole plan. */
#include "train/plan.h"

#include <math.h>
#include <omp.h>
#include <time.h>
#include <unistd.h>

#include "cluster/cluster.h"
#include "train/defaults.h"
#include "train/fit.h"
#include "train/inherit.h"
#include "train/request.h"
#include "train/resume.h"
#include "train/source.h"
#include "train/task.h"

/* Multiply-adds in a rank's forward pass that repay one more thread's barriers. */
enum { THREAD_PRODUCTS = 200000 };

static status report_loading(void *context, const char *activity, double fraction)
{
    run *r = context;
    TRY(cluster_check_in());
    if (cluster_stop_reason() && !r->settings.dry_run)
        r->new_conversion = NULL; /* the next job can use it */
    if (cluster_stop_reason() == STOP_DEADLINE)
        return FAIL("the time limit ran out while the data was loading, before any step: give "
                    "the job more time");
    if (cluster_stop_reason() == STOP_SIGNAL)
        return FAIL_AS(STATUS_PAUSED,
                       "Paused while the data was loading. Run the same command to go on.");
    r->fraction = fraction;
    run_tell(r, EVENT_PROGRESS, activity);
    return STATUS_OK;
}

static status protect_inputs(const run *r)
{
    const settings *s = &r->settings;
    const char *others[] = {s->reading.labels, s->validation_data, s->test_data};
    for (size_t i = 0; cluster_leads() && i < s->data.count + COUNT_OF(others); i++) {
        const char *input = i < s->data.count ? s->data.items[i] : others[i - s->data.count];
        for (size_t kind = 0; input && kind < FILE_KINDS; kind++)
            if (file_same(input, r->folder.files[kind]))
                return REFUSE("the run would replace its own input %s: choose another --out",
                              input);
    }
    return STATUS_OK;
}

static status check_data_fits(const run *r, double bytes, double other_bytes)
{
    const machine *m = &r->machine;
    double room = (double)m->node_memory - other_bytes * (double)m->node_ranks;
    double here = bytes * (double)m->node_ranks / (double)cluster_size();
    if (here <= room)
        return STATUS_OK;
    return REFUSE("the data needs %.3g GB in memory, of which %.3g GB would be on a node that has "
                  "room for %.3g GB: use at least %.0f such nodes, or %.2g of the rows",
                  bytes / 1e9, here / 1e9, room / 1e9, ceil(bytes / room), room / here);
}

/* Each row has its floats and its place in the order; a held-out one has doubles too. */
static double data_bytes(const run *r, size_t slots)
{
    size_t targets = dataset_schema(r->dataset)->targets.width;
    double held_out = r->settings.validation * (double)(sizeof(double) * (targets + 1));
    return (double)dataset_rows(r->dataset) *
           ((double)(sizeof(float) * (slots + targets + 1)) + held_out);
}

static status check_memory(run *r)
{
    const model *m = &r->now.model;
    double network =
        stepper_bytes(&m->network, &r->settings, range_length(r->stepper.batches.lanes));
    double room = (double)r->machine.node_memory / (double)r->machine.node_ranks;
    if (network > room)
        return REFUSE(
            "a network of %.3g weights needs %.3g GB on every rank, and each has %.3g GB: "
            "use fewer ranks per node, or a --hidden with at most %.2g weights",
            (double)m->network.weight_count, network / 1e9, room / 1e9,
            (double)m->network.weight_count * room / network);
    double data = data_bytes(r, m->features.slot_count);
    r->rank_bytes = network + data / (double)cluster_size();
    return check_data_fits(r, data, network);
}

static status take_census(run *r)
{
    settings *s = &r->settings;
    census *v = &r->census;
    size_t rows = dataset_rows(r->dataset);
    TRY(defaults_before_census(s, rows));
    TRY(check_data_fits(r, data_bytes(r, dataset_schema(r->dataset)->inputs.width), 0));
    size_t picks = (size_t)round(s->validation * (double)rows);
    if (s->validation > 0 && rows > 1)
        picks = size_clamp(picks, 1, rows - 1);
    v->split = (random_choice){random_key(s->split_seed, RANDOM_SPLIT), picks, rows};
    if (!r->resumed && !r->inherits_model)
        TRY(fit_choose_transforms(v, s, dataset_schema(r->dataset)));
    TRY(census_take(v, r->dataset, &r->loading));
    if (r->resumed && v->fingerprint != r->now.state.data_fingerprint) {
        status_set_message("the data differs from the data that it was trained on");
        return resume_refuse_difference(r);
    }
    r->now.state.data_fingerprint = v->fingerprint;
    r->validation_rows = v->rows[ROW_VALIDATES];
    if (v->rows[ROW_TRAINS] == 0)
        return REFUSE("no row is left to train on: of %zu, %zu have no target and %zu are held out",
                      rows, (size_t)v->rows[ROW_UNLABELLED], r->validation_rows);
    return STATUS_OK;
}

static status shape_new_model(run *r)
{
    settings *s = &r->settings;
    model *m = &r->now.model;
    r->task_was_inferred = !settings_has(s, "task");
    TRY(schema_copy(&m->schema, dataset_schema(r->dataset)));
    TRY(task_choose(s, &r->census, &m->schema.targets));
    TRY(defaults_after_census(s, &m->schema.inputs, &r->census));
    TRY(task_fit_targets(m, s, &r->census));
    TRY(fit_featuriser(m, s, &r->census));
    size_t sizes[MOST_HIDDEN_LAYERS + 2] = {m->features.input_count};
    for (size_t i = 0; i < s->hidden.count; i++)
        sizes[i + 1] = s->hidden.widths[i];
    sizes[s->hidden.count + 1] = m->targets.labels.count;
    m->network = network_shape(sizes, s->hidden.count + 1, s->activation, s->layer_norm);
    return STATUS_OK;
}

static status settle_model(run *r)
{
    settings *s = &r->settings;
    model *m = &r->now.model;
    if (r->resumed || r->inherits_model)
        TRY(defaults_after_census(s, &m->schema.inputs, &r->census));
    else
        TRY(shape_new_model(r));
    if (!r->resumed)
        TRY(task_set_objective(m, s, &r->census));
    else if (!schema_fits(&m->schema, dataset_schema(r->dataset)))
        return REFUSE("%s is damaged: its model's columns are not its data's", r->resumed);
    m->weight_name = NULL;
    if (dataset_weight_name(r->dataset))
        TRY(pool_format(&m->memory, &m->weight_name, "%s", dataset_weight_name(r->dataset)));
    return STATUS_OK;
}

/* Rounding raw inputs would lose the gap between two near-equal columns; 8-bit ones lose nothing.
 */
static rounding choose_rounding(const run *r)
{
    const settings *s = &r->settings;
    if (s->precision != PRECISION_AUTO)
        return s->precision == PRECISION_BF16 ? ROUNDING_ALL : ROUNDING_NONE;
    if (r->resumed)
        return (rounding)r->now.state.rounding;
    if (s->preset == PRESET_PLAIN || s->task == TASK_REGRESSION || !r->machine.kernels->native_bf16)
        return ROUNDING_NONE;
    const columns *inputs = &dataset_schema(r->dataset)->inputs;
    for (size_t c = 0; c < inputs->count; c++)
        if (!inputs->items[c].is_bytes)
            return ROUNDING_AFTER_FIRST;
    return ROUNDING_ALL;
}

static void plan_steps(run *r)
{
    const settings *s = &r->settings;
    stepper *t = &r->stepper;
    t->settings = s;
    t->model = &r->now.model;
    t->kernels = r->machine.kernels;
    t->shard = &r->shard;
    r->now.state.rounding = t->rounding = choose_rounding(r);
    t->batches = batches_plan(r->census.rows[ROW_TRAINS], s->batch_size, s->seed, cluster_rank(),
                              cluster_size());
    t->schedule = schedule_plan(s, t->batches.steps);
    t->schedule.halvings = r->now.state.halvings;
    size_t worthwhile = size_scale(divide_up(s->batch_size, cluster_size()),
                                   t->model->network.weight_count, THREAD_PRODUCTS);
    t->threads = s->threads ? s->threads : size_clamp(worthwhile, 1, r->machine.threads);
}

static status begin_new_run(run *r)
{
    TRY(checkpoint_start(&r->now));
    TRY(run_note_settings(r, "requested"));
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    r->now.state.run_id =
        random_at(random_at((uint64_t)now.tv_sec, (uint64_t)now.tv_nsec), (uint64_t)getpid());
    return r->settings.init_from ? inherit_model(r) : STATUS_OK;
}

status plan_run(run *r, const names *operands)
{
    const settings *s = &r->settings;
    r->loading = (progress){report_loading, r};
    TRY(request_read(r, operands));
    if (cluster_leads())
        stop_set_limit(s->time_limit);
    TRY(machine_inspect(&r->machine, s->isa));
    omp_set_dynamic(0);
    omp_set_num_threads((int)(s->threads ? s->threads : r->machine.threads));
    TRY(resume_find(r));
    TRY(protect_inputs(r));
    if (!r->resumed)
        TRY(begin_new_run(r));
    r->seconds_before = r->now.state.seconds[TIME_TOTAL];
    TRY(source_open(r));
    TRY(take_census(r));
    TRY(settle_model(r));
    plan_steps(r);
    return cluster_agree(check_memory(r));
}
