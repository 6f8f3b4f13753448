/* A batch's way through the network, forward and backward. */
#include "model/net/pass.h"

size_t pass_panel_width(const kernels *k, size_t samples)
{
    size_t width = k->tile_width;
    while (width > k->lanes && width / 2 >= samples)
        width /= 2;
    return width;
}

/* The extra line between panels keeps them from sharing cache sets. */
status panels_allocate(matrix *m, pool *memory, size_t rows, size_t columns, size_t width)
{
    *m = (matrix){NULL, width, 1, width, round_up(rows, PADDING) * width + PADDING};
    return ALLOCATE(memory, m->data, divide_up(columns, width) * m->panel_stride);
}

static status allocate_stage(pass *p, size_t i, pool *memory)
{
    const network *n = p->network;
    stage *s = &p->stages[i];
    bool training = p->purpose == PASS_TRAIN;
    bool from_bf16 = i > 0 && pass_is_bf16(p, i - 1);
    size_t units = s->units = network_stage_units(n, i);
    if (i > 0 || !pass_is_bf16(p, 0))
        TRY(panels_allocate(&s->value, memory, units, p->capacity, p->width));
    if (!training && i == n->layer_count)
        TRY(panels_allocate(&s->slope, memory, units, p->capacity, p->width));
    if (training && i < n->layer_count)
        TRY(panels_allocate(&s->by_sample, memory, p->capacity / (pass_is_bf16(p, i) ? 2 : 1),
                            units, pass_panel_width(p->kernels, units)));
    if (from_bf16 || pass_is_bf16(p, i))
        TRY(panels_allocate(&s->paired, memory, divide_up(units, 2), p->capacity, p->width));
    if (from_bf16)
        TRY(panels_allocate(&s->narrowed, memory, units, p->capacity / 2, p->width / 2));
    return STATUS_OK;
}

/* What an operation keeps for the way back, in the stage that it writes. */
static status allocate_operation(pass *p, const operation *o, pool *memory)
{
    stage *s = &p->stages[o->layer + 1];
    switch (o->kind) {
    case OPERATION_DENSE:
        break;
    case OPERATION_NORM:
        TRY(panels_allocate(&s->normal, memory, s->units, p->capacity, p->width));
        return ALLOCATE(memory, s->inverse_deviation, p->capacity);
    case OPERATION_ACTIVATION:
        if (p->purpose == PASS_TRAIN)
            return panels_allocate(&s->slope, memory, s->units, p->capacity, p->width);
    }
    return STATUS_OK;
}

static size_t expanded_stride(const pass *p)
{
    return padded_stride(p->stages[0].units + PADDING);
}

status pass_allocate(pass *p, pool *memory)
{
    p->capacity = round_up(p->capacity, p->width);
    for (size_t i = 0; i <= p->network->layer_count; i++)
        TRY(allocate_stage(p, i, memory));
    for (size_t i = 0; i < p->network->operation_count; i++)
        TRY(allocate_operation(p, &p->network->operations[i], memory));
    TRY(panels_allocate(&p->targets, memory, p->layout.target_count, p->capacity, p->width));
    TRY(ALLOCATE(memory, p->rows, p->capacity));
    TRY(ALLOCATE(memory, p->row_weights, p->capacity));
    TRY(ALLOCATE(memory, p->losses, p->capacity));
    TRY(ALLOCATE(memory, p->dropout_keys, p->capacity));
    TRY(ALLOCATE(memory, p->blank_row, p->layout.stride + PADDING));
    if (p->purpose == PASS_TRAIN && p->features->embedded.count)
        TRY(panels_allocate(&p->by_embeddings, memory,
                            p->features->embedded.count * EMBEDDING_WIDTH, p->capacity, p->width));
    /* A thread expands one vector of samples at a time, and only training shares a pass. */
    size_t samples = p->purpose == PASS_TRAIN ? p->capacity : p->kernels->lanes;
    if (p->features->expands)
        TRY(ALLOCATE(memory, p->expanded, samples * expanded_stride(p)));
    return STATUS_OK;
}

void pass_turn_to(pass *p, const network *n, const featuriser *f, row_layout layout)
{
    p->network = n;
    p->features = f;
    p->layout = layout;
    for (size_t i = 0; i <= n->layer_count; i++)
        p->stages[i].units = network_stage_units(n, i);
}

panel pass_panel(const pass *p, const stage *s, size_t sample)
{
    return (panel){matrix_at(&s->value, 0, sample), s->units, p->width};
}

static range share_units(const share *s, size_t units)
{
    return range_part(units, PADDING, s->in_group.index, s->in_group.count);
}

range share_samples(const share *s, size_t grain)
{
    range r = range_part(range_length(s->samples), grain, s->in_group.index, s->in_group.count);
    return (range){s->samples.begin + r.begin, s->samples.begin + r.end};
}

/* Copies some units of a stage as bf16: paired for a product that sums over units, and narrowed for
 * one that sums over samples. */
static void round_units(const pass *p, const stage *s, range units, range samples, bool pairs,
                        bool narrows)
{
    for (size_t at = samples.begin; at < samples.end; at += p->width) {
        rounding to = {narrows ? matrix_at(&s->narrowed, units.begin, at / 2) : NULL,
                       pairs ? matrix_at(&s->paired, units.begin / 2, at) : NULL, p->width / 2,
                       p->width};
        p->kernels->round(&to, matrix_at(&s->value, units.begin, at), p->width, range_length(units),
                          size_min(p->width, samples.end - at));
    }
}

static void prefetch_rows(const pass *p, range samples)
{
    size_t bytes = p->layout.stride * sizeof(float);
    for (size_t i = samples.begin; i < samples.end; i++)
        for (size_t at = 0; at < bytes + CACHE_LINE - 1; at += CACHE_LINE)
            __builtin_prefetch((const char *)p->rows[i] + at);
}

void pass_gather(const pass *p, const float *parameters, bool with_targets, const share *s)
{
    const kernels *k = p->kernels;
    const stage *in = &p->stages[0];
    const float *table = parameters + network_table_offset(p->network);
    bool bf16 = pass_is_bf16(p, 0), expands = p->features->expands;
    size_t stride = expanded_stride(p);
    range mine = share_samples(s, k->lanes);
    for (size_t first = mine.begin; first < mine.end; first += k->lanes) {
        prefetch_rows(p, (range){first + k->lanes, size_min(first + 2 * k->lanes, mine.end)});
        const float *const *rows = p->rows + first;
        const float *expanded[PADDING];
        for (size_t i = 0; expands && i < k->lanes; i++) {
            float *inputs = p->expanded + (mine.begin + i) * stride;
            featuriser_expand(p->features, k, rows[i], table, inputs);
            expanded[i] = inputs;
        }
        k->gather(bf16 ? &in->paired : &in->value, in->by_sample.data ? &in->by_sample : NULL, bf16,
                  expands ? expanded : rows, 0, in->units, first);
        if (with_targets)
            k->gather(&p->targets, NULL, false, rows, p->layout.targets, p->layout.target_count,
                      first);
    }
}

static layer_norm norm_of(const pass *p, const float *parameters, size_t i, size_t sample)
{
    const stage *s = &p->stages[i];
    return (layer_norm){matrix_at(&s->normal, 0, sample), s->inverse_deviation + sample,
                        parameters + network_offset(p->network, i - 1, TENSOR_GAIN),
                        parameters + network_offset(p->network, i - 1, TENSOR_SHIFT)};
}

static float *slope_at(const stage *s, size_t unit, size_t sample)
{
    return s->slope.data ? matrix_at(&s->slope, unit, sample) : NULL;
}

/* Whether the operation is a ReLU that the product before it has applied already. */
static bool is_fused_relu(const network *n, const operation *o)
{
    return o < n->operations + n->operation_count && o->kind == OPERATION_ACTIVATION &&
           n->activation == ACTIVATION_RELU && o[-1].kind == OPERATION_DENSE;
}

/* Z = W X + b, into stage i + 1. */
static void multiply_forward(const pass *p, const float *parameters, size_t i, bool with_relu,
                             const share *s, upcoming next)
{
    const tensor *w = network_matrix(p->network, i);
    const stage *in = &p->stages[i], *out = in + 1;
    range units = share_units(s, w->rows);
    bool bf16 = pass_is_bf16(p, i);
    matrix weights = bf16 ? matrix_by_rows(p->copies[i].along_inputs, w->stride / 2)
                          : matrix_by_rows(parameters + w->offset, w->stride);
    p->kernels->multiply(&(product){
        .out = matrix_from(out->value, units.begin, s->samples.begin),
        .left = matrix_from(weights, units.begin, 0),
        .right = matrix_from(bf16 ? in->paired : in->value, 0, s->samples.begin),
        .rows = range_length(units),
        .depth = bf16 ? divide_up(w->columns, 2) : w->columns,
        .columns = range_length(s->samples),
        .bias = parameters + network_offset(p->network, i, TENSOR_BIAS) + units.begin,
        .bf16 = bf16,
        .ending = with_relu ? ENDING_RELU : ENDING_NONE,
        .slope = slope_at(out, units.begin, s->samples.begin),
        .upcoming = next,
    });
}

/* A = dropout(a(Z)), and the copies of A that layer i reads. */
static void activate(const pass *p, size_t i, bool is_applied, const share *s)
{
    const kernels *k = p->kernels;
    const stage *here = &p->stages[i];
    range units = share_units(s, here->units);
    for (size_t at = s->samples.begin; at < s->samples.end; at += p->width) {
        range samples = {at, size_min(at + p->width, s->samples.end)};
        panel a = {matrix_at(&here->value, units.begin, at), range_length(units), p->width};
        float *slope = slope_at(here, units.begin, at);
        if (!is_applied)
            k->activate(p->network->activation, a.value, slope, a.features * a.width);
        if (p->dropout > 0)
            k->drop(a, slope,
                    &(dropout){p->dropout_keys + at, (uint32_t)(i * MOST_UNITS + units.begin),
                               p->dropout});
        if (here->by_sample.data)
            k->transpose(&here->by_sample, &here->value, pass_is_bf16(p, i), units, samples);
        if (pass_is_bf16(p, i))
            round_units(p, here, units, samples, true, false);
    }
}

static void normalise(const pass *p, const float *parameters, size_t i, const share *s)
{
    range mine = share_samples(s, p->width);
    for (size_t at = mine.begin; at < mine.end; at += p->width) {
        layer_norm n = norm_of(p, parameters, i, at);
        p->kernels->normalise(pass_panel(p, &p->stages[i], at), &n);
    }
}

/* A member waits wherever it is about to read units that another has written. */
void pass_forward(const pass *p, const float *parameters, const share *s, upcoming next)
{
    const network *n = p->network;
    for (const operation *o = n->operations; o < n->operations + n->operation_count; o++) {
        size_t out = o->layer + 1;
        switch (o->kind) {
        case OPERATION_DENSE:
            member_wait(s->in_group);
            multiply_forward(p, parameters, o->layer, is_fused_relu(n, o + 1), s,
                             o->layer ? (upcoming){0} : next);
            break;
        case OPERATION_NORM:
            member_wait(s->in_group);
            normalise(p, parameters, out, s);
            member_wait(s->in_group);
            break;
        case OPERATION_ACTIVATION:
            activate(p, out, is_fused_relu(n, o), s);
            break;
        }
    }
    member_wait(s->in_group);
}

/* The bf16 copies of stage i's dZ that the layer before it reads. */
static void round_gradient(const pass *p, size_t i, range units, range samples)
{
    if (pass_is_bf16(p, i - 1))
        round_units(p, &p->stages[i], units, samples, i > 1, true);
}

void pass_loss(const pass *p, const objective *o, const share *s)
{
    const stage *out = pass_output(p);
    range mine = share_samples(s, p->width);
    for (size_t at = mine.begin; at < mine.end; at += p->width)
        p->kernels->loss(o, pass_panel(p, out, at), matrix_at(&p->targets, 0, at),
                         p->row_weights + at, p->losses + at);
    round_gradient(p, p->network->layer_count, (range){0, out->units}, mine);
}

/* dX = W^T dZ, times the slope of the activation that made X. It goes into stage i, whose
 * activations are no longer needed there. */
static void multiply_backward(const pass *p, const float *parameters, size_t i, const share *s)
{
    const tensor *w = network_matrix(p->network, i);
    const stage *above = &p->stages[i + 1];
    range units = share_units(s, w->columns);
    bool bf16 = pass_is_bf16(p, i);
    const float *weights = bf16 ? p->copies[i].along_outputs : parameters + w->offset;
    matrix transposed = p->copies && p->copies[i].transposed.data
                            ? p->copies[i].transposed
                            : matrix_by_columns(weights, w->stride);
    p->kernels->multiply(&(product){
        .out = matrix_from(p->stages[i].value, units.begin, s->samples.begin),
        .left = matrix_from(transposed, units.begin, 0),
        .right = matrix_from(bf16 ? above->paired : above->value, 0, s->samples.begin),
        .rows = range_length(units),
        .depth = bf16 ? divide_up(w->rows, 2) : w->rows,
        .columns = range_length(s->samples),
        .bf16 = bf16,
        .ending = ENDING_TIMES_SLOPE,
        .slope = slope_at(&p->stages[i], units.begin, s->samples.begin),
    });
}

static void normalise_backward(const pass *p, const float *parameters, size_t i, const share *s)
{
    const stage *here = &p->stages[i];
    range mine = share_samples(s, p->width);
    for (size_t at = mine.begin; at < mine.end; at += p->width) {
        layer_norm n = norm_of(p, parameters, i, at);
        p->kernels->normalise_backward(pass_panel(p, here, at), matrix_at(&here->slope, 0, at), &n);
    }
    round_gradient(p, i, (range){0, here->units}, mine);
}

/* The first operation is left out, since only embeddings need a gradient by the inputs. */
void pass_backward(const pass *p, const float *parameters, const share *s)
{
    const network *n = p->network;
    for (const operation *o = n->operations + n->operation_count - 1; o > n->operations; o--)
        switch (o->kind) {
        case OPERATION_DENSE:
            member_wait(s->in_group);
            multiply_backward(p, parameters, o->layer, s);
            break;
        case OPERATION_NORM:
            member_wait(s->in_group);
            normalise_backward(p, parameters, o->layer + 1, s);
            break;
        case OPERATION_ACTIVATION: /* the product has taken in its slope */
            if (o[-1].kind == OPERATION_DENSE)
                round_gradient(p, o->layer + 1, share_units(s, n->layers[o->layer].outputs),
                               s->samples);
            break;
        }
}
