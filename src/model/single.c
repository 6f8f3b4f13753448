/* One row at a time. */
#include "model/single.h"

#include <math.h>
#include <string.h>

status single_start(single_predictor *p, const model *m, const kernels *k, pool *memory)
{
    const network *n = &m->network;
    *p = (single_predictor){m, k, .widest = size_max(m->features.slot_count, n->layers[0].inputs)};
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        matrix *to = &p->by_input[i];
        *to = matrix_by_rows(NULL, padded_stride(l->outputs));
        TRY(ALLOCATE(memory, to->data, l->inputs * to->row_stride));
        for (size_t row = 0; row < l->outputs; row++)
            for (size_t input = 0; input < l->inputs; input++)
                *matrix_at(to, input, row) = m->parameters[l->weight + row * l->stride + input];
        p->widest = size_max(p->widest, l->outputs);
        if (l->normalised || (i + 1 == n->layer_count && m->objective.output == ACTIVATION_SOFTMAX))
            p->panel_floats = size_max(p->panel_floats, l->outputs * k->lanes);
    }
    p->widest = round_up(p->widest, PADDING);
    return STATUS_OK;
}

size_t single_scratch(const single_predictor *p)
{
    return 2 * p->widest + p->panel_floats + PADDING;
}

/* Layer norm and softmax take a sample in each lane, so the row becomes a panel's first lane. */
static panel to_panel(const single_predictor *p, const float *values, size_t count, float *room)
{
    memset(room, 0, count * p->kernels->lanes * sizeof *room);
    for (size_t i = 0; i < count; i++)
        room[i * p->kernels->lanes] = values[i];
    return (panel){room, count, p->kernels->lanes};
}

static void normalise(const single_predictor *p, const layer *l, float *values, float *room)
{
    const float *parameters = p->model->parameters;
    panel z = to_panel(p, values, l->outputs, room);
    p->kernels->normalise(z, &(layer_norm){room, room + p->panel_floats, parameters + l->gain,
                                           parameters + l->shift});
    for (size_t i = 0; i < l->outputs; i++)
        values[i] = z.value[i * z.width];
}

bool single_predict(const single_predictor *p, const double *raw, float *scratch, double *outputs)
{
    const model *m = p->model;
    const network *n = &m->network;
    float *in = scratch, *out = scratch + p->widest, *room = out + p->widest;
    if (featuriser_encode(&m->features, raw, m->features.expands ? out : in)) {
        for (size_t i = 0; i < network_outputs(n); i++)
            outputs[i] = NAN;
        return false;
    }
    if (m->features.expands)
        featuriser_expand(&m->features, out, in);
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        p->kernels->multiply_row(out, in, &p->by_input[i], m->parameters + l->bias, l->inputs,
                                 l->outputs);
        if (l->normalised)
            normalise(p, l, out, room);
        if (i + 1 < n->layer_count)
            p->kernels->activate(n->activation, out, NULL, l->outputs);
        float *used = in;
        in = out;
        out = used;
    }
    panel z = m->objective.output == ACTIVATION_SOFTMAX ? to_panel(p, in, network_outputs(n), room)
                                                        : (panel){in, network_outputs(n), 1};
    p->kernels->activate_output(m->objective.output, z);
    targets_decode(&m->targets, z.value, z.width, outputs);
    return true;
}
