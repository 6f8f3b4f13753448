/* One row through one network. */
#include "predict/single.h"

#include <string.h>

static status transpose_weights(const model *m, const tensor *t, matrix *to, pool *memory)
{
    *to = matrix_by_rows(NULL, padded_stride(t->rows));
    TRY(ALLOCATE(memory, to->data, t->columns * to->row_stride));
    for (size_t row = 0; row < t->rows; row++)
        for (size_t input = 0; input < t->columns; input++)
            *matrix_at(to, input, row) = m->parameters[t->offset + row * t->stride + input];
    return STATUS_OK;
}

/* The floats in a panel of one vector of samples, and in a value for each sample after it. */
static size_t need_panel(single_predictor *p, size_t units)
{
    size_t floats = round_up(units, PADDING) * p->kernels->lanes + PADDING;
    p->panel_floats = size_max(p->panel_floats, floats);
    return floats;
}

status single_start(single_predictor *p, const model *m, const kernels *k, pool *memory)
{
    const network *n = &m->network;
    size_t expanded = n->layers[0].inputs + PADDING;
    *p = (single_predictor){m, k, .widest = size_max(m->features.slot_count, expanded)};
    for (size_t i = 0; i < n->operation_count; i++) {
        size_t l = n->operations[i].layer, units = round_up(n->layers[l].outputs, PADDING),
               trace = 0;
        switch (n->operations[i].kind) {
        case OPERATION_DENSE:
            TRY(transpose_weights(m, network_matrix(n, l), &p->by_input[l], memory));
            break;
        case OPERATION_NORM:
            trace = need_panel(p, units);
            break;
        case OPERATION_ACTIVATION:
            trace = units;
            break;
        }
        p->widest = size_max(p->widest, units);
        p->trace_at[i + 1] = p->trace_at[i] + trace;
    }
    if (m->objective.output == ACTIVATION_SOFTMAX)
        need_panel(p, network_outputs(n));
    p->widest = round_up(p->widest, PADDING);
    return ALLOCATE(memory, p->zeros, p->widest);
}

size_t single_scratch_size(const single_predictor *p, bool traces)
{
    size_t trace = traces ? p->trace_at[p->model->network.operation_count] : 0;
    return p->widest * sizeof(double) + (3 * p->widest + p->panel_floats + trace) * sizeof(float);
}

row_scratch single_scratch(const single_predictor *p, bool traces, void *bytes)
{
    float *slots = (float *)((double *)bytes + p->widest), *room = slots + 3 * p->widest;
    return (row_scratch){.wide = bytes,
                         .slots = slots,
                         .value = slots + p->widest,
                         .next = slots + 2 * p->widest,
                         .panel = room,
                         .trace = traces ? room + p->panel_floats : NULL};
}

/* Layer norm and softmax take a sample in each lane, so the row becomes a panel's first lane. */
static panel to_panel(const single_predictor *p, const row_scratch *s, size_t count)
{
    panel z = {s->panel, count, p->kernels->lanes};
    memset(z.value, 0, count * z.width * sizeof *z.value);
    for (size_t i = 0; i < count; i++)
        z.value[i * z.width] = s->value[i];
    return z;
}

static void from_panel(panel z, const row_scratch *s)
{
    for (size_t i = 0; i < z.features; i++)
        s->value[i] = z.value[i * z.width];
}

static float *trace_of(const single_predictor *p, const row_scratch *s, const operation *o)
{
    return s->trace ? s->trace + p->trace_at[o - p->model->network.operations] : NULL;
}

static void normalise(const single_predictor *p, const row_scratch *s, const operation *o,
                      bool backward)
{
    const network *n = &p->model->network;
    panel z = to_panel(p, s, n->layers[o->layer].outputs);
    float *normal = s->trace ? trace_of(p, s, o) : s->panel;
    layer_norm norm = {normal, normal + z.features * z.width,
                       p->model->parameters + network_offset(n, o->layer, TENSOR_GAIN),
                       p->model->parameters + network_offset(n, o->layer, TENSOR_SHIFT)};
    if (backward)
        p->kernels->normalise_backward(z, z.value, &norm);
    else
        p->kernels->normalise(z, &norm);
    from_panel(z, s);
}

/* value = bias + from x weights. */
static void multiply(const single_predictor *p, row_scratch *s, const float *from,
                     const matrix *weights, const float *bias, size_t inputs, size_t outputs)
{
    float *result = s->next;
    p->kernels->multiply_row(result, from, weights, bias, inputs, outputs);
    s->next = s->value;
    s->value = result;
}

static void activate_each_output(const single_predictor *p, const row_scratch *s, size_t outputs)
{
    for (size_t i = 0; i < outputs; i++) {
        float value[PADDING] = {s->value[i]}, slope[PADDING];
        p->kernels->activate(objective_output(&p->model->objective, i), value, slope, 1);
        s->value[i] = value[0];
        s->next[i] = slope[0];
    }
}

static void activate_last(const single_predictor *p, const row_scratch *s)
{
    size_t outputs = model_outputs(p->model);
    if (p->model->objective.outputs || model_learns_noise(p->model)) {
        activate_each_output(p, s, outputs);
        return;
    }
    if (p->model->objective.output != ACTIVATION_SOFTMAX) {
        p->kernels->activate(p->model->objective.output, s->value, s->next, outputs);
        return;
    }
    panel z = to_panel(p, s, outputs);
    p->kernels->activate_output(ACTIVATION_SOFTMAX, z);
    from_panel(z, s);
}

bool single_forward(const single_predictor *p, const double *raw, row_scratch *s)
{
    const model *m = p->model;
    const network *n = &m->network;
    if (featuriser_encode(&m->features, raw, s->slots))
        return false;
    if (m->features.expands)
        featuriser_expand(&m->features, p->kernels, s->slots,
                          m->parameters + network_table_offset(n), s->value);
    const float *from = m->features.expands ? s->value : s->slots;
    for (const operation *o = n->operations; o < n->operations + n->operation_count; o++) {
        const layer *l = &n->layers[o->layer];
        switch (o->kind) {
        case OPERATION_DENSE:
            multiply(p, s, from, &p->by_input[o->layer],
                     m->parameters + network_offset(n, o->layer, TENSOR_BIAS), l->inputs,
                     l->outputs);
            from = s->value;
            break;
        case OPERATION_NORM:
            normalise(p, s, o, false);
            break;
        case OPERATION_ACTIVATION:
            p->kernels->activate(n->activation, s->value, trace_of(p, s, o), l->outputs);
            break;
        }
    }
    activate_last(p, s);
    return true;
}

void single_backward(const single_predictor *p, row_scratch *s)
{
    const network *n = &p->model->network;
    for (size_t i = n->operation_count; i-- > 0;) {
        const operation *o = &n->operations[i];
        const tensor *w = network_matrix(n, o->layer);
        const matrix by_output = matrix_by_rows(p->model->parameters + w->offset, w->stride);
        switch (o->kind) {
        case OPERATION_DENSE:
            multiply(p, s, s->value, &by_output, p->zeros, w->rows, w->columns);
            break;
        case OPERATION_NORM:
            normalise(p, s, o, true);
            break;
        case OPERATION_ACTIVATION:
            p->kernels->multiply_each(s->value, s->value, trace_of(p, s, o), w->rows);
            break;
        }
    }
}
