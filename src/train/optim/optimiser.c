/* From a gradient to new weights. */
#include "train/optim/optimiser.h"

#include <math.h>
#include <string.h>

const char *const kept_array_names[KEPT_KINDS] = {"first", "second", "average"};

static const optimiser_method *const methods[] = {[OPTIMISER_SGD] = &sgd_method,
                                                  [OPTIMISER_ADAMW] = &adamw_method,
                                                  [OPTIMISER_MUON] = &muon_method,
                                                  [OPTIMISER_BFGS] = &bfgs_method};

bool optimiser_keeps(const settings *s, kept_array array)
{
    return array == KEPT_AVERAGE ? s->average > 0 : methods[s->optimiser]->keeps(s, array);
}

status optimiser_allocate(optimiser *o, pool *memory)
{
    const optimiser_method *method = methods[o->settings->optimiser];
    TRY(ALLOCATE(memory, o->row_squares, o->gradient_count / NORM_ROW));
    TRY(lookups_allocate(&o->lookups, memory, o->network->table_rows));
    return method->allocate ? method->allocate(o, memory) : STATUS_OK;
}

bool optimiser_is_local(const optimiser *o)
{
    const optimiser_method *method = methods[o->settings->optimiser];
    return o->settings->clip_norm == 0 && method->set_rule && !method->update_hidden;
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
    if (methods[s->optimiser]->set_rule)
        methods[s->optimiser]->set_rule(&r, s, step);
    return r;
}

/* The rectangle at this offset, with its gradient in the same place in the gradient's array. */
static update_block rectangle(const optimiser *o, size_t offset, size_t rows, size_t columns,
                              size_t stride)
{
    update_block all = {o->parameters, o->kept[KEPT_FIRST], o->kept[KEPT_SECOND],
                        o->kept[KEPT_AVERAGE], .stride = stride};
    update_block b = update_block_from(all, offset, rows, columns);
    b.gradient = o->gradient + offset;
    b.gradient_stride = stride;
    b.more_gradients = o->more_gradients;
    b.gradient_spacing = o->gradient_spacing;
    return b;
}

update_block optimiser_matrix(const optimiser *o, size_t layer_index)
{
    const tensor *t = network_matrix(o->network, layer_index);
    return rectangle(o, t->offset, t->rows, t->columns, t->stride);
}

/* --sparsity acts on the weights that inputs enter through. */
update_rule optimiser_matrix_rule(const optimiser *o, const update_rule *r, size_t layer_index)
{
    update_rule rule = *r;
    rule.shrink = layer_index == 0 ? r->rate * (float)o->settings->sparsity : 0;
    return rule;
}

/* The layer's vectors go with the block that has the rows' first column. */
static void update_vectors(const optimiser *o, const update_rule *r, size_t layer_index,
                           weight_block block)
{
    const network *n = o->network;
    range tensors = n->layers[layer_index].tensors;
    for (size_t i = tensors.begin + 1; weight_block_has_vectors(block) && i < tensors.end; i++) {
        update_block b =
            rectangle(o, n->tensors[i].offset + block.rows.begin, 1, range_length(block.rows), 0);
        o->kernels->update(r, &b);
    }
}

size_t optimiser_block_rows(const optimiser *o, const update_rule *r, size_t layer_index,
                            weight_block block, const float **rows)
{
    const tensor *t = network_matrix(o->network, layer_index);
    const float *arrays[] = {o->parameters, o->kept[KEPT_FIRST], o->kept[KEPT_SECOND],
                             r->average_share > 0 ? o->kept[KEPT_AVERAGE] : NULL};
    size_t count = 0, at = weight_block_offset(t, block);
    for (size_t row = block.rows.begin; row < block.rows.end; row++, at += t->stride)
        for (size_t i = 0; i < COUNT_OF(arrays); i++)
            if (arrays[i])
                rows[count++] = arrays[i] + at;
    return count;
}

void optimiser_update_block(const optimiser *o, const update_rule *r, size_t layer_index,
                            weight_block block, const matrix *gradient)
{
    const tensor *t = network_matrix(o->network, layer_index);
    const weight_copies *copies = &o->copies[layer_index];
    update_block b = rectangle(o, weight_block_offset(t, block), range_length(block.rows),
                               range_length(block.columns), t->stride);
    if (gradient) {
        b.gradient = gradient->data;
        b.gradient_stride = gradient->row_stride;
    }
    b.rounded = weight_copies_rounding(copies, t, block);
    update_rule rule = optimiser_matrix_rule(o, r, layer_index);
    o->kernels->update(&rule, &b);
    weight_copies_transpose(copies, o->kernels, t, o->parameters, block);
    update_vectors(o, r, layer_index, block);
}

static void update_merged_lookups(const optimiser *o, const update_rule *r, member me)
{
    update_block table = rectangle(o, network_table_offset(o->network), 0, 0, 0);
    lookups_update(&o->lookups, o->kernels, *r, table, me);
}

void optimiser_update_table(const optimiser *o, const update_rule *r, member me)
{
    lookups_merge(&o->lookups, me);
    update_merged_lookups(o, r, me);
}

/* What brings the whole gradient's length down to --clip-norm, or 1. */
static float clipping_scale(const optimiser *o, member me)
{
    size_t count = o->gradient_count / NORM_ROW;
    range rows = range_part(count, 1, me.index, me.count);
    matrix mine = matrix_by_rows(o->gradient + rows.begin * NORM_ROW, NORM_ROW);
    memset(o->row_squares + rows.begin, 0, range_length(rows) * sizeof *o->row_squares);
    o->kernels->add_row_sums(o->row_squares + rows.begin, &mine, &mine, range_length(rows),
                             NORM_ROW);
    member_wait(me);
    double squares = 0;
    for (size_t row = 0; row < count; row++)
        squares += o->row_squares[row];
    return (float)fmin(1, o->settings->clip_norm / (sqrt(squares) + 1e-6));
}

void optimiser_update(const optimiser *o, update_rule r, const weight_block *blocks, member me)
{
    const optimiser_method *method = methods[o->settings->optimiser];
    size_t layers = o->network->layer_count, by_method = method->update_hidden ? layers - 1 : 0;
    lookups_merge(&o->lookups, me);
    if (o->settings->clip_norm > 0 && o->network->table_rows)
        member_wait(me);
    if (o->settings->clip_norm > 0)
        r.gradient_scale = clipping_scale(o, me);
    update_merged_lookups(o, &r, me);
    if (by_method) {
        method->update_hidden(o, &r, me);
        member_wait(me);
    }
    for (size_t i = 0; i < by_method; i++) {
        weight_copies_renew(&o->copies[i], o->kernels, network_matrix(o->network, i), o->parameters,
                            blocks[i]);
        update_vectors(o, &r, i, blocks[i]);
    }
    for (size_t i = by_method; i < layers; i++)
        optimiser_update_block(o, &r, i, blocks[i], NULL);
}
