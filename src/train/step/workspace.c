/* A stepper's memory: all that steps need is allocated here, and first touched by the thread that
 * will use it. So it lies on that thread's NUMA node, and no step waits for the kernel. */
#include "train/step/step.h"

#include <string.h>

static status allocate_crew(stepper *s, crew *c, const weight_copies *copies)
{
    size_t crew_size = s->threads / s->crew_count;
    c->memory.only_measures = s->memory.only_measures;
    c->pass = (pass){.kernels = s->kernels,
                     .network = &s->model->network,
                     .features = &s->model->features,
                     .purpose = PASS_TRAIN,
                     .capacity = s->division.pass_rows,
                     .width = pass_panel_width(s->kernels, s->division.pass_rows),
                     .layout = shard_layout(s->model),
                     .copies = copies,
                     .dropout = (float)s->settings->dropout};
    TRY(pass_allocate(&c->pass, &c->memory));
    s->group_size = division_group_size(&c->pass, crew_size);
    TRY(ALLOCATE(&c->memory, c->group_barriers, crew_size / s->group_size));
    c->barrier.spins = s->barrier->spins;
    for (size_t group = 0; group < crew_size / s->group_size; group++)
        c->group_barriers[group].spins = s->barrier->spins;
    return STATUS_OK;
}

static status allocate_sums(stepper *s)
{
    s->sum_count = SUM_GRADIENT + round_up(s->model->network.parameter_count, NORM_ROW);
    TRY(ALLOCATE(&s->memory, s->total, s->sum_count));
    s->sums = s->total;
    if (s->division.partials > 1)
        TRY(ALLOCATE(&s->memory, s->sums, s->division.partials * s->sum_count));
    return ALLOCATE(&s->memory, s->cached_blocks, s->threads * CACHED_ROWS * CACHED_STRIDE);
}

status stepper_allocate(stepper *s)
{
    const network *n = &s->model->network;
    size_t rows = range_length(s->order.strata);
    s->division = division_plan(n, rows);
    s->crew_count = division_crew_count(&s->division, s->threads);
    s->objective = s->model->objective;
    s->objective.smoothing = (float)s->settings->label_smoothing;
    s->shuffled_epoch = SIZE_MAX;
    weight_copies *copies = NULL;
    TRY(weight_copies_allocate(&copies, &s->memory, n, s->bf16_layers, rows));
    TRY(ALLOCATE(&s->memory, s->barrier, 1));
    s->barrier->spins = threads_spins(s->threads);
    TRY(ALLOCATE(&s->memory, s->crews, s->crew_count));
    for (size_t i = 0; i < s->crew_count; i++)
        TRY(allocate_crew(s, &s->crews[i], copies));
    TRY(batch_order_allocate(&s->order, &s->memory));
    TRY(ALLOCATE(&s->memory, s->exchange_seconds, MOST_STEPS_AT_ONCE));
    TRY(allocate_sums(s));
    s->optimiser =
        (optimiser){s->settings, s->kernels, n, copies, .gradient = s->total + SUM_GRADIENT};
    return optimiser_allocate(&s->optimiser, &s->memory);
}

status stepper_measure(const stepper *s, size_t *bytes)
{
    stepper measured = *s;
    measured.memory.only_measures = true;
    status result = stepper_allocate(&measured);
    *bytes = measured.memory.bytes;
    for (size_t i = 0; measured.crews && i < measured.crew_count; i++)
        *bytes += measured.crews[i].memory.bytes;
    stepper_free(&measured);
    return result;
}

static void copy_range(float *to, const float *from, range part)
{
    if (from)
        memcpy(to + part.begin, from + part.begin, range_length(part) * sizeof *to);
    else
        memset(to + part.begin, 0, range_length(part) * sizeof *to);
}

typedef struct {
    const stepper *stepper;
    float *to;
    const float *from; /* NULL for zeros */
} copying;

static void copy_own_parameters(void *context, size_t thread)
{
    const copying *c = context;
    const network *n = &c->stepper->model->network;
    for (size_t i = 0; i < n->layer_count; i++)
        copy_range(c->to, c->from,
                   division_parameters(n, i, (member){thread, c->stepper->threads, NULL}));
}

status stepper_place(const stepper *s, pool *owner, float **array)
{
    copying c = {s, .from = *array};
    TRY(parameters_allocate(&s->model->network, owner, &c.to));
    threads_run(s->threads, copy_own_parameters, &c);
    pool_release(owner, *array);
    *array = c.to;
    return STATUS_OK;
}

/* An update that is made at once, from one pass, never uses the gradient's array for a matrix. */
static bool uses_whole_gradient(const stepper *s)
{
    return !stepper_updates_at_once(s) || s->division.passes > 1;
}

static void prepare_thread(void *context, size_t thread)
{
    const stepper *s = context;
    const network *n = &s->model->network;
    size_t crew_size = s->threads / s->crew_count, place = thread % crew_size;
    const crew *c = &s->crews[thread / crew_size];
    pool_touch(&c->memory, place, crew_size);
    for (size_t i = thread / crew_size; s->sums != s->total && i < s->division.partials;
         i += s->crew_count)
        copy_range(s->sums + i * s->sum_count, NULL,
                   range_part(s->sum_count, PADDING, place, crew_size));
    if (uses_whole_gradient(s))
        copy_own_parameters(&(copying){s, s->optimiser.gradient, NULL}, thread);
    for (size_t i = 0; i < n->layer_count; i++)
        weight_copies_renew(&c->pass.copies[i], s->kernels, network_matrix(n, i),
                            s->optimiser.parameters,
                            division_block(&c->pass, i, (member){thread, s->threads, NULL}));
}

void stepper_start(stepper *s, float *parameters, float *const kept[KEPT_KINDS])
{
    s->optimiser.parameters = parameters;
    memcpy(s->optimiser.kept, kept, sizeof s->optimiser.kept);
    threads_run(s->threads, prepare_thread, s);
}

void stepper_free(stepper *s)
{
    for (size_t i = 0; s->crews && i < s->crew_count; i++)
        pool_free(&s->crews[i].memory);
    pool_free(&s->memory);
    s->crews = NULL;
}
