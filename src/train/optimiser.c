/* From a gradient to new weights. */
#include "train/optimiser.h"

#include <math.h>
#include <string.h>

enum { SMALL_MUON_PRODUCT = 1 << 20 };

status optimiser_allocate(optimiser *o, pool *memory)
{
    const network *n = o->pass->network;
    TRY(ALLOCATE(memory, o->row_squares, divide_up(n->parameter_count, NORM_ROW)));
    if (o->settings->optimizer != OPTIMIZER_MUON)
        return STATUS_OK;
    TRY(ALLOCATE(memory, o->muons, n->layer_count));
    for (size_t i = 0; i + 1 < n->layer_count; i++)
        TRY(muon_allocate(&o->muons[i], memory, o->pass->kernels, &n->layers[i]));
    return STATUS_OK;
}

bool optimiser_is_local(const optimiser *o)
{
    return o->settings->clip_norm == 0 && !o->muons;
}

/* The average reaches back over about --average of the steps so far. Once that is more than a few
 * steps, taking in every fourth one does as well, at a quarter of the memory traffic. */
static double average_share(const settings *s, size_t step)
{
    enum { PERIOD = 4 };
    double reach = s->average * (double)(step + 1);
    if (reach <= 2 * PERIOD)
        return reach > 0 ? fmin(1, 1 / reach) : 0;
    return step % PERIOD == PERIOD - 1 ? PERIOD / reach : 0;
}

update_rule optimiser_rule(const settings *s, size_t step, double rate)
{
    update_rule r = {.rate = (float)rate,
                     .decay = (float)s->weight_decay,
                     .gradient_scale = 1,
                     .average_share = (float)average_share(s, step)};
    if (s->optimizer == OPTIMIZER_SGD) {
        r.kind = s->momentum == 0 ? UPDATE_SGD : s->nesterov ? UPDATE_NESTEROV : UPDATE_MOMENTUM;
        r.beta1 = (float)s->momentum;
        return r;
    }
    r.kind = UPDATE_ADAMW;
    r.beta1 = (float)s->betas[0];
    r.beta2 = (float)s->betas[1];
    r.rest1 = (float)(1 - s->betas[0]);
    r.rest2 = (float)(1 - s->betas[1]);
    r.correction1 = (float)(1 / (1 - pow(s->betas[0], (double)(step + 1))));
    r.correction2 = (float)(1 / sqrt(1 - pow(s->betas[1], (double)(step + 1))));
    return r;
}

/* The block at this offset, with its gradient in the same place in the gradient's array. */
static update_block block_at(const optimiser *o, size_t offset, size_t rows, size_t columns,
                             size_t stride)
{
    return (update_block){.weight = o->weights.parameters + offset,
                          .first = o->weights.first + offset,
                          .second = o->weights.second + offset,
                          .average = o->weights.average + offset,
                          .gradient = o->gradient + offset,
                          .rows = rows,
                          .columns = columns,
                          .stride = stride,
                          .gradient_stride = stride};
}

/* --sparsity acts on the weights that inputs enter through. */
static update_rule rule_for_matrix(const optimiser *o, const update_rule *r, size_t layer_index)
{
    update_rule rule = *r;
    rule.shrink = layer_index == 0 ? r->rate * (float)o->settings->sparsity : 0;
    return rule;
}

static size_t piece_offset(const layer *l, piece part)
{
    return l->weight + part.rows.begin * l->stride + part.columns.begin;
}

void optimiser_copy_piece(const optimiser *o, size_t layer_index, piece part)
{
    const kernels *k = o->pass->kernels;
    const layer *l = &o->pass->network->layers[layer_index];
    const weight_copies *to = &o->pass->copies[layer_index];
    const matrix from = matrix_by_rows(o->weights.parameters + l->weight, l->stride);
    if (to->transposed.data)
        k->transpose(&to->transposed, &from, false, part.rows, part.columns);
    size_t first = part.columns.begin, count = range_length(part.columns);
    for (size_t row = part.rows.begin; to->along_inputs && row < part.rows.end; row++) {
        const float *values = matrix_at(&from, row, first);
        k->narrow(to->along_inputs + (row * l->stride + first) / 2, values, count);
        /* An odd last row pairs with itself, and meets a zero in the product. */
        if (to->along_outputs && row % 2 == 0)
            k->pair(to->along_outputs + row / 2 * l->stride + first, values,
                    values + (row + 1 < l->outputs ? l->stride : 0), count);
    }
}

static void update_vectors(const optimiser *o, const update_rule *r, const layer *l, piece part)
{
    const size_t offsets[] = {l->bias, l->gain, l->shift};
    if (part.columns.begin > 0 || part.columns.end == 0)
        return;
    for (size_t i = 0; i < (l->normalised ? COUNT_OF(offsets) : 1); i++) {
        update_block b = block_at(o, offsets[i] + part.rows.begin, 1, range_length(part.rows), 0);
        o->pass->kernels->update(r, &b);
    }
}

void optimiser_update_piece(const optimiser *o, const update_rule *r, size_t layer_index,
                            piece part, const matrix *gradient)
{
    const layer *l = &o->pass->network->layers[layer_index];
    update_block b = block_at(o, piece_offset(l, part), range_length(part.rows),
                              range_length(part.columns), l->stride);
    b.gradient = gradient->data;
    b.gradient_stride = gradient->row_stride;
    update_rule rule = rule_for_matrix(o, r, layer_index);
    o->pass->kernels->update(&rule, &b);
    optimiser_copy_piece(o, layer_index, part);
    update_vectors(o, r, l, part);
}

/* What brings the whole gradient's length down to --clip-norm, or 1. */
static float clipping_scale(const optimiser *o, member me)
{
    size_t count = divide_up(o->pass->network->parameter_count, NORM_ROW);
    range rows = range_part(count, 1, me.index, me.count);
    matrix mine = matrix_by_rows(o->gradient + rows.begin * NORM_ROW, NORM_ROW);
    memset(o->row_squares + rows.begin, 0, range_length(rows) * sizeof *o->row_squares);
    o->pass->kernels->add_row_sums(o->row_squares + rows.begin, &mine, &mine, range_length(rows),
                                   NORM_ROW);
    team_wait(me);
    double squares = 0;
    for (size_t row = 0; row < count; row++)
        squares += o->row_squares[row];
    return (float)fmin(1, o->settings->clip_norm / (sqrt(squares) + 1e-6));
}

static void update_by_muon(const optimiser *o, const update_rule *r, size_t layer_index, piece part,
                           member me)
{
    const layer *l = &o->pass->network->layers[layer_index];
    update_block whole = block_at(o, l->weight, l->outputs, l->inputs, l->stride);
    update_rule rule = rule_for_matrix(o, r, layer_index);
    rule.beta1 = (float)o->settings->momentum;
    const muon *m = &o->muons[layer_index];
    /* Threads that shared a small matrix would mostly wait for each other, so they take turns. */
    if (m->rows * m->rows * m->columns > SMALL_MUON_PRODUCT)
        muon_update(m, o->pass->kernels, &rule, &whole, me);
    else if (me.index == layer_index % me.count)
        muon_update(m, o->pass->kernels, &rule, &whole, (member){0, 1});
    update_vectors(o, r, l, part);
    const weight_copies *copies = &o->pass->copies[layer_index];
    if (copies->along_inputs || copies->transposed.data) {
        team_wait(me);
        optimiser_copy_piece(o, layer_index, part);
    }
}

void optimiser_update(const optimiser *o, update_rule r, const piece *pieces, member me)
{
    const network *n = o->pass->network;
    if (o->settings->clip_norm > 0)
        r.gradient_scale = clipping_scale(o, me);
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        matrix gradient = matrix_by_rows(o->gradient + piece_offset(l, pieces[i]), l->stride);
        if (o->muons && i + 1 < n->layer_count)
            update_by_muon(o, &r, i, pieces[i], me);
        else
            optimiser_update_piece(o, &r, i, pieces[i], &gradient);
    }
}
