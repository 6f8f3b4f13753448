/* One row at a time. */
#include "model/single.h"

#include <math.h>
#include <string.h>

static status transpose_weights(const model *m, const layer *l, matrix *to, pool *memory)
{
    *to = matrix_by_rows(NULL, padded_stride(l->outputs));
    TRY(ALLOCATE(memory, to->data, l->inputs * to->row_stride));
    for (size_t row = 0; row < l->outputs; row++)
        for (size_t input = 0; input < l->inputs; input++)
            *matrix_at(to, input, row) = m->parameters[l->weight + row * l->stride + input];
    return STATUS_OK;
}

status single_start(single_predictor *p, const model *m, const kernels *k, pool *memory)
{
    const network *n = &m->network;
    *p = (single_predictor){m, k, .widest = size_max(m->features.slot_count, n->layers[0].inputs)};
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        bool is_last = i + 1 == n->layer_count;
        bool needs_panel = is_last ? m->objective.output == ACTIVATION_SOFTMAX : l->normalised;
        size_t units = round_up(l->outputs, PADDING);
        size_t panel_floats = needs_panel ? units * k->lanes + PADDING : 0;
        TRY(transpose_weights(m, l, &p->by_input[i], memory));
        p->widest = size_max(p->widest, units);
        p->panel_floats = size_max(p->panel_floats, panel_floats);
        if (!is_last)
            p->trace_at[i + 1] = p->trace_at[i] + units + panel_floats;
    }
    p->widest = round_up(p->widest, PADDING);
    return ALLOCATE(memory, p->zeros, p->widest);
}

size_t single_scratch_size(const single_predictor *p, bool traces)
{
    size_t trace = traces ? p->trace_at[p->model->network.layer_count - 1] : 0;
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

static float *slope_of(const single_predictor *p, const row_scratch *s, size_t i)
{
    return s->trace ? s->trace + p->trace_at[i] : NULL;
}

static layer_norm norm_of(const single_predictor *p, const row_scratch *s, size_t i)
{
    const layer *l = &p->model->network.layers[i];
    float *normal = s->trace ? slope_of(p, s, i) + round_up(l->outputs, PADDING) : s->panel;
    return (layer_norm){normal, normal + l->outputs * p->kernels->lanes,
                        p->model->parameters + l->gain, p->model->parameters + l->shift};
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

static void activate_last(const single_predictor *p, const row_scratch *s)
{
    size_t outputs = network_outputs(&p->model->network);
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
        featuriser_expand(&m->features, s->slots, s->value);
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        multiply(p, s, i || m->features.expands ? s->value : s->slots, &p->by_input[i],
                 m->parameters + l->bias, l->inputs, l->outputs);
        if (l->normalised) {
            panel z = to_panel(p, s, l->outputs);
            layer_norm norm = norm_of(p, s, i);
            p->kernels->normalise(z, &norm);
            from_panel(z, s);
        }
        if (i + 1 < n->layer_count)
            p->kernels->activate(n->activation, s->value, slope_of(p, s, i), l->outputs);
    }
    activate_last(p, s);
    return true;
}

void single_backward(const single_predictor *p, row_scratch *s)
{
    const network *n = &p->model->network;
    for (size_t i = n->layer_count; i-- > 0;) {
        const layer *l = &n->layers[i];
        if (i + 1 < n->layer_count)
            p->kernels->multiply_each(s->value, s->value, slope_of(p, s, i), l->outputs);
        if (l->normalised) {
            panel delta = to_panel(p, s, l->outputs);
            layer_norm norm = norm_of(p, s, i);
            p->kernels->normalise_backward(delta, delta.value, &norm);
            from_panel(delta, s);
        }
        matrix by_output = matrix_by_rows(p->model->parameters + l->weight, l->stride);
        multiply(p, s, s->value, &by_output, p->zeros, l->outputs, l->inputs);
    }
}

void single_predict(const single_predictor *p, const prediction *job, size_t row, row_scratch *s)
{
    const model *m = p->model;
    size_t outputs = network_outputs(&m->network);
    if (single_forward(p, prediction_row(job, row, m->features.value_count, s->wide), s))
        targets_decode(&m->targets, s->value, 1, s->wide);
    else
        for (size_t i = 0; i < outputs; i++)
            s->wide[i] = NAN;
    prediction_deliver(job, row, outputs, s->wide);
}
