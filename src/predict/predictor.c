/* Runs many rows through a model. */
#include "predict/predictor.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/threads.h"
#include "predict/blend.h"

enum {
    PASS_ROWS = 128,           /* enough to pay for reading the weights, and few enough for L2 */
    THREAD_PRODUCTS = 2000000, /* multiply-adds that repay waking a thread */
    /* One network takes this many passes before the next one's weights displace its own. */
    TURN_PASSES = 16,
    TURN_DOUBLES = 32 << 10 /* but no more than their blends fit in */
};

size_t predictor_useful_threads(const model *m, size_t threads, size_t rows)
{
    size_t by_work = size_scale(rows, model_products(m), THREAD_PRODUCTS);
    return size_clamp(size_min(by_work, rows / PADDING), 1, threads);
}

/* What a pass must have room for, to serve each of a model's networks in turn. A pass for each
 * would take longer to allocate than a hundred rows take to predict. */
typedef struct {
    network network;
    const featuriser *features; /* one that expands, if any does */
    row_layout layout;          /* the longest */
} envelope;

static void envelope_find(envelope *e, const model *whole, bool with_deviations)
{
    size_t sizes[MOST_LAYERS + 1] = {0}, layers = 0;
    bool layer_norm = false;
    e->features = &whole->features;
    e->layout = model_row_layout(whole, false);
    for (size_t i = 0; i < model_network_count(whole); i++) {
        const model *m = model_network(whole, i);
        if (!blend_uses(whole, i, with_deviations))
            continue;
        for (size_t s = 0; s <= m->network.layer_count; s++)
            sizes[s] = size_max(sizes[s], network_stage_units(&m->network, s));
        layers = size_max(layers, m->network.layer_count);
        layer_norm |= m->network.layer_norm;
        if (m->features.expands)
            e->features = &m->features;
        if (model_row_layout(m, false).stride > e->layout.stride)
            e->layout = model_row_layout(m, false);
    }
    e->network = network_shape(sizes, layers, ACTIVATION_IDENTITY, layer_norm);
}

static status start_pass(predictor *p, pass *own, const envelope *e, size_t rows)
{
    size_t capacity = size_clamp(rows, 1, PASS_ROWS);
    *own = (pass){.kernels = p->kernels,
                  .network = &e->network,
                  .features = e->features,
                  .purpose = PASS_PREDICT,
                  .capacity = capacity,
                  .width = pass_panel_width(p->kernels, capacity),
                  .layout = e->layout};
    status s = pass_allocate(own, &p->memory);
    own->network = NULL; /* until its first turn */
    for (size_t i = 0; s == STATUS_OK && i < own->capacity; i++)
        own->row_weights[i] = 1;
    p->capacity = own->capacity;
    return s;
}

static status start_thread(predictor *p, size_t thread, const envelope *e, size_t rows,
                           bool with_deviations)
{
    const model *m = p->model;
    TRY(start_pass(p, &p->passes[thread], e, rows));
    size_t passes =
        size_min(divide_up(rows, p->capacity), TURN_DOUBLES / blend_size(m) / PASS_ROWS);
    p->turn_rows = p->capacity * size_clamp(passes, 1, m->member_count ? TURN_PASSES : 1);
    TRY(ALLOCATE(&p->memory, p->slots[thread], p->capacity * e->layout.stride + PADDING));
    TRY(ALLOCATE(&p->memory, p->wide[thread], size_max(m->features.value_count, model_outputs(m))));
    if (m->member_count || (with_deviations && model_learns_noise(m)))
        TRY(ALLOCATE(&p->memory, p->blends[thread], p->turn_rows * blend_size(m)));
    return STATUS_OK;
}

static status start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows,
                    bool with_deviations)
{
    *p = (predictor){
        .model = m, .kernels = k, .threads = predictor_useful_threads(m, threads, rows)};
    envelope e;
    envelope_find(&e, m, with_deviations);
    TRY(ALLOCATE(&p->memory, p->passes, p->threads));
    TRY(ALLOCATE(&p->memory, p->slots, p->threads));
    TRY(ALLOCATE(&p->memory, p->wide, p->threads));
    TRY(ALLOCATE(&p->memory, p->blends, p->threads));
    for (size_t t = 0; t < p->threads; t++)
        TRY(start_thread(p, t, &e, divide_up(rows, p->threads), with_deviations));
    return STATUS_OK;
}

status predictor_start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows)
{
    return start(p, m, k, threads, rows, true);
}

status predictor_start_for(predictor *p, const model *m, const kernels *k, size_t threads,
                           const prediction *job)
{
    return start(p, m, k, threads, job->count, job->deviations != NULL);
}

/* One thread's way through some rows, a network at a time. */
typedef struct {
    const model *whole;
    const prediction *job;
    range rows;
    float *slots;
    double *wide, *blends; /* `blends` is NULL if the job needs none */
    size_t index;          /* of the network whose turn it is */
    pass *pass;
    uint32_t unusable[TURN_PASSES * PASS_ROWS]; /* in each row: the most that a network found */
} turn;

static void activate_outputs(const kernels *k, const objective *o, panel z)
{
    if (!o->outputs)
        k->activate_output(o->output, z);
    for (size_t i = 0; o->outputs && i < z.features; i++)
        k->activate(o->outputs[i], z.value + i * z.width, NULL, z.width);
}

static void take_result(const turn *t, size_t row, const float *last, size_t stride)
{
    const model *m = t->whole;
    size_t at = row - t->rows.begin, outputs = model_outputs(m);
    if (t->blends) {
        blend_add(m, t->index, t->job, last, stride, t->blends + at * blend_size(m));
        return;
    }
    targets_decode(&m->targets, last, stride, t->wide);
    for (size_t j = 0; t->job->rejects && t->unusable[at] && j < outputs; j++)
        t->wide[j] = NAN;
    prediction_deliver(t->job, row, outputs, t->wide);
}

/* The loss and the output activation both overwrite z, so the loss gets a copy. */
static void finish_pass(const turn *t, const model *m, range rows, float *losses)
{
    const pass *p = t->pass;
    const stage *out = pass_output(p);
    for (size_t first = 0; first < range_length(rows); first += p->width) {
        panel z = pass_panel(p, out, first);
        size_t count = size_min(p->width, range_length(rows) - first);
        if (losses) {
            panel copy = {matrix_at(&out->slope, 0, first), z.features, z.width};
            memcpy(copy.value, z.value, z.features * z.width * sizeof(float));
            p->kernels->loss(&m->objective, copy, matrix_at(&p->targets, 0, first), p->row_weights,
                             p->losses);
            memcpy(losses + rows.begin + first, p->losses, count * sizeof(float));
        }
        activate_outputs(p->kernels, &m->objective, (panel){z.value, model_outputs(m), z.width});
        for (size_t i = 0; i < count; i++)
            take_result(t, rows.begin + first + i, z.value + i, z.width);
    }
}

/* Rows in single precision are widened one at a time. */
static void encode_pass(turn *t, const featuriser *f, range rows)
{
    size_t stride = t->pass->layout.stride, step = t->job->raw ? range_length(rows) : 1;
    for (size_t row = rows.begin; row < rows.end; row += step)
        featuriser_encode_rows(f, prediction_row(t->job, row, f->value_count, t->wide), step,
                               t->slots + (row - rows.begin) * stride, stride,
                               t->unusable + (row - t->rows.begin));
}

static void run_pass(turn *t, range rows)
{
    const model *m = model_network(t->whole, t->index);
    const prediction *job = t->job;
    const pass *p = t->pass;
    bool is_lone = m == t->whole, is_encoded = is_lone && job->encoded;
    size_t count = range_length(rows);
    share all = {{0, round_up(count, p->kernels->lanes)}, MEMBER_ALONE};
    for (size_t i = 0; i < all.samples.end; i++)
        p->rows[i] = i >= count   ? p->blank_row
                     : is_encoded ? job->encoded + (rows.begin + i) * job->stride
                                  : t->slots + i * p->layout.stride;
    if (!is_encoded)
        encode_pass(t, &m->features, rows);
    const float *parameters = is_lone && job->parameters ? job->parameters : m->parameters;
    float *losses = is_lone ? job->losses : NULL;
    pass_gather(p, parameters, losses != NULL, &all);
    pass_forward(p, parameters, &all, (upcoming){0});
    finish_pass(t, m, rows, losses);
}

static void deliver_blends(const turn *t)
{
    const model *m = t->whole;
    const prediction *job = t->job;
    bool needs_raw = job->deviations && (job->raw || job->raw_f32);
    for (size_t row = t->rows.begin, at = 0; row < t->rows.end; row++, at++) {
        double *blend = t->blends + at * blend_size(m);
        if (job->rejects && t->unusable[at])
            blend_reject(m, blend);
        blend_deliver(m, job, row,
                      needs_raw ? prediction_row(job, row, m->features.value_count, t->wide) : NULL,
                      blend);
    }
}

static size_t run_networks(turn *t)
{
    size_t count = range_length(t->rows), unusable = 0;
    memset(t->unusable, 0, count * sizeof *t->unusable);
    if (t->blends)
        memset(t->blends, 0, count * blend_size(t->whole) * sizeof *t->blends);
    for (t->index = 0; t->index < model_network_count(t->whole); t->index++) {
        if (!blend_uses(t->whole, t->index, t->job->deviations != NULL))
            continue;
        const model *m = model_network(t->whole, t->index);
        pass_turn_to(t->pass, &m->network, &m->features, model_row_layout(m, false));
        for (size_t at = t->rows.begin; at < t->rows.end; at += t->pass->capacity)
            run_pass(t, (range){at, size_min(at + t->pass->capacity, t->rows.end)});
    }
    if (t->blends)
        deliver_blends(t);
    for (size_t i = 0; i < count; i++)
        unusable += t->unusable[i];
    return unusable;
}

static size_t run_part(const predictor *p, const prediction *job, size_t thread, size_t threads)
{
    uint64_t mode = float_mode_enter();
    turn t = {p->model,
              job,
              .slots = p->slots[thread],
              .wide = p->wide[thread],
              .blends = blend_is_needed(p->model, job) ? p->blends[thread] : NULL,
              .pass = &p->passes[thread]};
    range rows = range_part(job->count, p->kernels->lanes, thread, threads);
    size_t unusable = 0;
    for (size_t at = rows.begin; at < rows.end; at += p->turn_rows) {
        t.rows = (range){at, size_min(at + p->turn_rows, rows.end)};
        unusable += run_networks(&t);
    }
    float_mode_restore(mode);
    return unusable;
}

typedef struct {
    const predictor *predictor;
    const prediction *job;
    atomic_size_t unusable;
} shared_job;

static void run_own_part(void *context, size_t thread)
{
    shared_job *s = context;
    s->unusable += run_part(s->predictor, s->job, thread, (size_t)omp_get_num_threads());
}

size_t predictor_run(const predictor *p, const prediction *job)
{
    if (predictor_useful_threads(p->model, p->threads, job->count) == 1)
        return run_part(p, job, 0, 1);
    shared_job shared = {p, .job = job};
    threads_run(p->threads, run_own_part, &shared);
    return shared.unusable;
}

void predictor_free(predictor *p)
{
    pool_free(&p->memory);
}
