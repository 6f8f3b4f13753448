/* Runs many rows through a model. */
#include "predict/predictor.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/threads.h"

enum {
    PASS_ROWS = 128,          /* enough to pay for reading the weights, and few enough for L2 */
    THREAD_PRODUCTS = 2000000 /* multiply-adds that repay waking a thread */
};

size_t predictor_useful_threads(const model *m, size_t threads, size_t rows)
{
    size_t by_work = size_scale(rows, m->network.weight_count, THREAD_PRODUCTS);
    return size_clamp(size_min(by_work, rows / PADDING), 1, threads);
}

status predictor_start(predictor *p, const model *m, const kernels *k, size_t threads, size_t rows)
{
    *p = (predictor){.model = m, .threads = predictor_useful_threads(m, threads, rows)};
    size_t capacity = size_clamp(divide_up(rows, p->threads), 1, PASS_ROWS);
    TRY(ALLOCATE(&p->memory, p->passes, p->threads));
    TRY(ALLOCATE(&p->memory, p->slots, p->threads));
    TRY(ALLOCATE(&p->memory, p->wide, p->threads));
    for (size_t t = 0; t < p->threads; t++) {
        pass *each = &p->passes[t];
        *each = (pass){.kernels = k,
                       .network = &m->network,
                       .features = &m->features,
                       .purpose = PASS_PREDICT,
                       .capacity = capacity,
                       .width = size_max(pass_panel_width(k, capacity), predictor_least_width(k)),
                       .layout = model_row_layout(m, false)};
        TRY(pass_allocate(each, &p->memory));
        TRY(ALLOCATE(&p->memory, p->slots[t], each->capacity * each->layout.stride + PADDING));
        TRY(ALLOCATE(&p->memory, p->wide[t],
                     size_max(m->features.value_count, network_outputs(&m->network))));
        for (size_t i = 0; i < each->capacity; i++)
            each->row_weights[i] = 1;
    }
    return STATUS_OK;
}

static void activate_outputs(const kernels *k, const objective *o, panel z)
{
    if (!o->outputs)
        k->activate_output(o->output, z);
    for (size_t i = 0; o->outputs && i < z.features; i++)
        k->activate(o->outputs[i], z.value + i * z.width, NULL, z.width);
}

/* The loss and the output activation both overwrite z, so the loss gets a copy. */
static void finish_pass(const model *m, const pass *p, const prediction *job, range rows,
                        const bool *rejected, double *values)
{
    const stage *out = pass_output(p);
    for (size_t first = 0; first < range_length(rows); first += p->width) {
        panel z = pass_panel(p, out, first);
        size_t count = size_min(p->width, range_length(rows) - first);
        if (job->losses) {
            panel copy = {matrix_at(&out->slope, 0, first), z.features, z.width};
            memcpy(copy.value, z.value, z.features * z.width * sizeof(float));
            p->kernels->loss(&m->objective, copy, matrix_at(&p->targets, 0, first), p->row_weights,
                             p->losses);
            memcpy(job->losses + rows.begin + first, p->losses, count * sizeof(float));
        }
        activate_outputs(p->kernels, &m->objective, z);
        for (size_t i = 0; i < count; i++) {
            targets_decode(&m->targets, z.value + i, z.width, values);
            for (size_t j = 0; rejected[first + i] && j < z.features; j++)
                values[j] = NAN;
            prediction_deliver(job, rows.begin + first + i, z.features, values);
        }
    }
}

static size_t run_pass(const predictor *all, size_t thread, const prediction *job, range rows)
{
    const model *m = all->model;
    const pass *p = &all->passes[thread];
    size_t count = range_length(rows), inputs = m->features.value_count, unusable = 0;
    share whole = {{0, round_up(count, p->width)}, MEMBER_ALONE};
    bool rejected[PASS_ROWS] = {false};
    for (size_t i = 0; i < whole.samples.end; i++) {
        float *slots = all->slots[thread] + i * p->layout.stride;
        size_t row = rows.begin + i;
        p->rows[i] = i >= count     ? p->blank_row
                     : job->encoded ? job->encoded + row * job->stride
                                    : slots;
        if (i < count && !job->encoded) {
            const double *raw = prediction_row(job, row, inputs, all->wide[thread]);
            size_t bad = featuriser_encode(&m->features, raw, slots);
            rejected[i] = bad && job->rejects;
            unusable += bad;
        }
    }
    const float *parameters = job->parameters ? job->parameters : m->parameters;
    pass_gather(p, parameters, job->losses != NULL, &whole);
    pass_forward(p, parameters, &whole);
    finish_pass(m, p, job, rows, rejected, all->wide[thread]);
    return unusable;
}

static size_t run_part(const predictor *p, const prediction *job, size_t thread, size_t threads)
{
    uint64_t mode = float_mode_enter();
    const pass *mine = &p->passes[thread];
    range rows = range_part(job->count, mine->width, thread, threads);
    size_t unusable = 0;
    for (size_t at = rows.begin; at < rows.end; at += mine->capacity)
        unusable += run_pass(p, thread, job, (range){at, size_min(at + mine->capacity, rows.end)});
    float_mode_restore(mode);
    return unusable;
}

size_t predictor_run(const predictor *p, const prediction *job)
{
    size_t unusable = 0;
    if (predictor_useful_threads(p->model, p->threads, job->count) == 1)
        return run_part(p, job, 0, 1);
#pragma omp parallel num_threads(p->threads) reduction(+ : unusable)
    {
        threads_settle();
        unusable += run_part(p, job, (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads());
    }
    return unusable;
}

void predictor_free(predictor *p)
{
    pool_free(&p->memory);
}
