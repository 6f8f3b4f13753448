/* A stepper's memory: all that steps need is allocated here, and first touched by the thread that
 * will use it. So it lies on that thread's NUMA node, and no step waits for the kernel. */
#include "train/step/step.h"

#include <string.h>

static status allocate_crew(stepper *s, crew *c, const weight_copies *copies)
{
    c->memory.only_measures = s->memory.only_measures;
    c->pass = (pass){.kernels = s->kernels,
                     .network = &s->model->network,
                     .features = &s->model->features,
                     .purpose = PASS_TRAIN,
                     .capacity = s->division.pass_rows,
                     .width = pass_panel_width(s->kernels, s->division.pass_rows),
                     .layout = s->shard ? s->shard->layout : shard_layout(s->model, false),
                     .copies = copies,
                     .dropout = (float)s->settings->dropout};
    TRY(pass_allocate(&c->pass, &c->memory));
    TRY(ALLOCATE(&c->memory, c->group_barriers, s->formation.groups));
    c->barrier.spins = s->barrier->spins;
    for (size_t group = 0; group < s->formation.groups; group++)
        c->group_barriers[group].spins = s->barrier->spins;
    return STATUS_OK;
}

static status allocate_sums(stepper *s)
{
    optimiser *o = &s->optimiser;
    size_t layers = network_table_offset(o->network), entries = lookups_count(&o->lookups);
    s->sum_count = SUM_GRADIENT + round_up(layers, NORM_ROW);
    o->gradient_count = round_up(layers, NORM_ROW) + round_up(entries * EMBEDDING_WIDTH, NORM_ROW);
    s->exchanged_count = SUM_GRADIENT + (entries ? o->gradient_count + entries : layers);
    TRY(ALLOCATE(&s->memory, s->total, SUM_GRADIENT + o->gradient_count + entries));
    o->gradient = s->total + SUM_GRADIENT;
    o->lookups.gradients = s->total + s->sum_count;
    o->lookups.codes = o->gradient + o->gradient_count;
    if (s->division.partials > 1)
        TRY(ALLOCATE(&s->memory, s->sums,
                     (s->formation.crews > 1 ? s->division.partials : 1) * s->sum_count));
    if (stepper_updates_from_partials(s) && s->formation.crews > 1) {
        o->gradient = s->sums + SUM_GRADIENT;
        o->more_gradients = s->division.partials - 1;
        o->gradient_spacing = s->sum_count;
    }
    return ALLOCATE(&s->memory, s->cached_blocks, s->threads * CACHED_FLOATS);
}

workload stepper_workload(const stepper *s, size_t rows)
{
    const network *n = &s->model->network;
    optimiser_kind kind = s->settings->optimiser;
    size_t hessian = kind == OPTIMISER_BFGS ? inverse_hessian_doubles(bfgs_size(n)) : 0;
    return (workload){n,
                      s->kernels,
                      rows,
                      s->bf16_layers,
                      .uses_muon = kind == OPTIMISER_MUON,
                      .hessian_doubles = hessian,
                      .ranks = s->ranks->size};
}

static status allocate_bfgs(stepper *s)
{
    TRY(ALLOCATE(&s->memory, s->exact_losses, s->division.partials));
    TRY(ALLOCATE(&s->memory, s->bfgs, 1));
    *s->bfgs = (bfgs){s->settings, &s->model->network, .hessian = {s->kernels, .ranks = s->ranks}};
    return bfgs_allocate(s->bfgs, &s->memory);
}

status stepper_allocate(stepper *s)
{
    const network *n = &s->model->network;
    size_t rows = range_length(s->order.strata);
    workload work = stepper_workload(s, rows);
    s->division = division_plan(n, rows);
    s->formation = formation_arrange(&work, s->threads);
    s->objective = s->model->objective;
    s->objective.smoothing = (float)s->settings->label_smoothing;
    s->shuffled_window = SIZE_MAX;
    weight_copies *copies = NULL;
    TRY(weight_copies_allocate(&copies, &s->memory, n, s->bf16_layers, rows));
    TRY(ALLOCATE(&s->memory, s->barrier, 1));
    s->barrier->spins = threads_spins(s->threads);
    TRY(ALLOCATE(&s->memory, s->crews, s->formation.crews));
    for (size_t i = 0; i < s->formation.crews; i++)
        TRY(allocate_crew(s, &s->crews[i], copies));
    TRY(batch_order_allocate(&s->order, &s->memory));
    TRY(ALLOCATE(&s->memory, s->exchange_seconds, MOST_STEPS_AT_ONCE));
    s->optimiser = (optimiser){
        s->settings, s->kernels,
        n,           copies,
        s->ranks,    .lookups = {&s->model->features.embedded, .strata = s->order.size}};
    TRY(allocate_sums(s));
    if (s->settings->optimiser == OPTIMISER_BFGS)
        TRY(allocate_bfgs(s));
    return optimiser_allocate(&s->optimiser, &s->memory);
}

/* Whether the matrices' gradients ever reach the total. */
static bool uses_total(const stepper *s)
{
    if (s->formation.crews > 1)
        return !stepper_updates_from_partials(s);
    return !stepper_updates_at_once(s) || s->division.partials * s->division.passes > 1;
}

/* Likewise for the partial batches' own arrays. */
static bool uses_sums(const stepper *s)
{
    return s->sums && (s->formation.crews > 1 || s->division.passes > 1);
}

status stepper_measure(const stepper *s, size_t *bytes)
{
    stepper measured = *s;
    measured.memory.only_measures = true;
    status result = stepper_allocate(&measured);
    *bytes = measured.memory.bytes;
    for (size_t i = 0; measured.crews && i < measured.formation.crews; i++)
        *bytes += measured.crews[i].memory.bytes;
    size_t gradient = measured.sum_count * sizeof(float);
    size_t matrices = gradient - size_min(gradient, s->model->network.layer_count * HUGE_PAGE);
    if (result == STATUS_OK)
        *bytes -= matrices * (!uses_total(&measured) + (measured.sums && !uses_sums(&measured)));
    stepper_free(&measured);
    return result;
}

static void clear_range(float *values, range part)
{
    memset(values + part.begin, 0, range_length(part) * sizeof *values);
}

/* The source's pages go back as they are copied, so that the array is never held twice. */
static void move_range(float *to, float *from, range part)
{
    enum { PIECE = HUGE_PAGE / sizeof(float) };
    for (size_t at = part.begin; at < part.end; at = next_multiple(at, PIECE)) {
        size_t bytes = (size_min(next_multiple(at, PIECE), part.end) - at) * sizeof *to;
        memcpy(to + at, from + at, bytes);
        memory_discard(from + at, bytes);
    }
}

typedef struct {
    const stepper *stepper;
    float *to;
    float *from; /* NULL for zeros */
} moving;

static void move_part(const moving *m, range part)
{
    if (m->from)
        move_range(m->to, m->from, part);
    else
        clear_range(m->to, part);
}

static void move_own_layers(const moving *m, size_t thread)
{
    const network *n = &m->stepper->model->network;
    for (size_t i = 0; i < n->layer_count; i++)
        move_part(m,
                  division_parameters(&n->layers[i], (member){thread, m->stepper->threads, NULL}));
}

/* A thread's part of the table of embeddings, as a range of the parameters. */
static range own_table(const stepper *s, size_t thread)
{
    const network *n = &s->model->network;
    size_t first = network_table_offset(n);
    range part = range_part(n->parameter_count - first, PADDING, thread, s->threads);
    return (range){first + part.begin, first + part.end};
}

static void move_own_parameters(void *context, size_t thread)
{
    const moving *m = context;
    move_own_layers(m, thread);
    move_part(m, own_table(m->stepper, thread));
}

status stepper_place(const stepper *s, pool *owner, float **array)
{
    moving m = {s, .from = *array};
    TRY(parameters_allocate(&s->model->network, owner, &m.to));
    threads_run(s->threads, move_own_parameters, &m);
    pool_release(owner, *array);
    *array = m.to;
    return STATUS_OK;
}

static void touch_crew_memory(const stepper *s, post at)
{
    const member me = at.in_crew;
    pool_touch(&s->crews[at.crew].memory, me.index, me.count);
    /* A lone crew has just one array besides the total, which prepare_thread clears. */
    range partials = s->formation.crews > 1 ? stepper_partials(s, at) : (range){1, 2};
    for (size_t i = partials.begin; uses_sums(s) && i < partials.end; i++)
        clear_range(stepper_sums(s, i), range_part(s->sum_count, PADDING, me.index, me.count));
}

static void prepare_thread(void *context, size_t thread)
{
    const stepper *s = context;
    const network *n = &s->model->network;
    post at = formation_post(&s->formation, thread);
    if (at.has_crew)
        touch_crew_memory(s, at);
    if (uses_total(s))
        move_own_layers(&(moving){s, s->total + SUM_GRADIENT, NULL}, thread);
    range table = own_table(s, thread);
    if (s->optimiser.kept[KEPT_AVERAGE]) /* the table is its own average */
        memcpy(s->optimiser.kept[KEPT_AVERAGE] + table.begin, s->optimiser.parameters + table.begin,
               range_length(table) * sizeof(float));
    for (size_t i = 0; i < n->layer_count; i++)
        weight_copies_renew(
            &s->optimiser.copies[i], s->kernels, network_matrix(n, i), s->optimiser.parameters,
            division_block(&n->layers[i], s->kernels, (member){thread, s->threads, NULL}));
}

void stepper_start(stepper *s, float *parameters, float *const kept[KEPT_KINDS])
{
    s->optimiser.parameters = parameters;
    memcpy(s->optimiser.kept, kept, sizeof s->optimiser.kept);
    threads_run(s->threads, prepare_thread, s);
}

void stepper_free(stepper *s)
{
    for (size_t i = 0; s->crews && i < s->formation.crews; i++)
        pool_free(&s->crews[i].memory);
    pool_free(&s->memory);
    s->crews = NULL;
}
