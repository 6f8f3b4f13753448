/* The outputs' derivatives by the raw inputs. A row fills a panel with copies of itself, and each
 * copy takes one output's derivative backward. */
#include "model/jacobian.h"

#include <math.h>

#include "model/pass.h"

typedef struct {
    const model *model;
    pass pass;
    float *slots;
    float *value, *slope; /* of each output, and by its own z */
} differentiator;

/* Replaces the last z by the gradient of output `first + sample` in each sample. */
static void seed_outputs(const differentiator *d, size_t first)
{
    const model *m = d->model;
    panel z = pass_panel(&d->pass, pass_output(&d->pass), 0);
    bool softmax = m->objective.output == ACTIVATION_SOFTMAX;
    if (softmax)
        d->pass.kernels->activate_output(ACTIVATION_SOFTMAX, z);
    for (size_t i = 0; i < z.features; i++)
        d->value[i] = z.value[i * z.width];
    if (!softmax)
        d->pass.kernels->activate(m->objective.output, d->value, d->slope, z.features);
    for (size_t i = 0; i < z.features; i++)
        for (size_t sample = 0; sample < size_min(z.width, z.features - first); sample++) {
            size_t output = first + sample;
            float same = output == i ? 1 : 0;
            z.value[i * z.width + sample] =
                softmax ? d->value[output] * (same - d->value[i]) : same * d->slope[i];
        }
}

static void differentiate_row(const differentiator *d, const double *raw, double *jacobian)
{
    const model *m = d->model;
    const pass *p = &d->pass;
    size_t inputs = m->features.value_count, outputs = network_outputs(&m->network);
    const share whole = {{0, p->width}, 0, 1};
    for (size_t first = 0; first < outputs; first += p->width) {
        pass_forward(p, m->parameters, &whole);
        seed_outputs(d, first);
        pass_backward(p, m->parameters, &whole);
        for (size_t output = first; output < size_min(first + p->width, outputs); output++) {
            double *row = jacobian + output * inputs;
            featuriser_differentiate(&m->features, raw, d->slots,
                                     matrix_at(&p->stages[0].value, 0, output - first), p->width,
                                     row);
            if (m->targets.task != TASK_REGRESSION)
                continue;
            double slope = scaling_undo_slope(&m->targets.scaling, output, d->value[output]);
            for (size_t i = 0; i < inputs; i++)
                row[i] *= slope;
        }
    }
}

static status start(differentiator *d, const kernels *k, pool *memory)
{
    const model *m = d->model;
    size_t outputs = network_outputs(&m->network), width = pass_panel_width(k, outputs);
    d->pass =
        (pass){k, &m->network, &m->features, PASS_DIFFERENTIATE, .capacity = width, .width = width};
    TRY(pass_allocate(&d->pass, memory));
    TRY(ALLOCATE(memory, d->slots, m->features.slot_count + PADDING));
    TRY(ALLOCATE(memory, d->value, outputs + PADDING));
    TRY(ALLOCATE(memory, d->slope, outputs + PADDING));
    for (size_t sample = 0; sample < width; sample++)
        d->pass.rows[sample] = d->slots;
    return STATUS_OK;
}

status jacobian_compute(const model *m, const kernels *k, const double *rows, size_t count,
                        double *jacobian, size_t *rejected)
{
    pool memory = {0};
    differentiator d = {.model = m};
    size_t inputs = m->features.value_count, size = network_outputs(&m->network) * inputs;
    status s = start(&d, k, &memory);
    for (size_t row = 0; s == STATUS_OK && row < count; row++) {
        if (featuriser_encode(&m->features, rows + row * inputs, d.slots) == 0) {
            differentiate_row(&d, rows + row * inputs, jacobian + row * size);
            continue;
        }
        ++*rejected;
        for (size_t i = 0; i < size; i++)
            jacobian[row * size + i] = NAN;
    }
    pool_free(&memory);
    return s;
}
