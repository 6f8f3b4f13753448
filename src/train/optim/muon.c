/* Muon: momentum, made nearly orthogonal by Newton-Schulz iteration, as a matrix's update. It is
 * as in PyTorch, with Nesterov momentum and the step size matched to AdamW's. */
#include "train/optim/muon.h"

#include <math.h>

#include "model/net/pass.h"
#include "train/optim/adamw.h"

/* Each iteration takes a singular value x to a x + b x^3 + c x^5. These coefficients, Keller
 * Jordan's, raise small ones steeply and leave all of them between about 0.7 and 1.2. */
static const float A = 3.4445F, B = -4.7750F, C = 2.0315F;

/* Room for one layer's update X, turned if need be so that it is wide. */
typedef struct {
    size_t rows, columns;
    matrix wide[2], tall; /* X before and after an iteration, and X^T */
    matrix gram, factor;
    float *row_squares;
    size_t maker; /* the rank that finds X, or MUON_EVERY_RANK */
} muon;

static status allocate_layer(muon *m, pool *memory, const kernels *k, const layer *l)
{
    m->rows = size_min(l->inputs, l->outputs);
    m->columns = size_max(l->inputs, l->outputs);
    size_t width = size_max(k->tile_width, PADDING);
    TRY(panels_allocate(&m->wide[0], memory, m->rows, m->columns, width));
    TRY(panels_allocate(&m->wide[1], memory, m->rows, m->columns, width));
    TRY(panels_allocate(&m->tall, memory, m->columns, m->rows, width));
    TRY(panels_allocate(&m->gram, memory, m->rows, m->rows, width));
    TRY(panels_allocate(&m->factor, memory, m->rows, m->rows, width));
    return ALLOCATE(memory, m->row_squares, l->outputs);
}

static void multiply_rows(const kernels *k, const matrix *out, const matrix *left,
                          const matrix *right, range rows, size_t depth, size_t columns)
{
    k->multiply(&(product){.out = matrix_from(*out, rows.begin, 0),
                           .left = matrix_from(*left, rows.begin, 0),
                           .right = *right,
                           .rows = range_length(rows),
                           .depth = depth,
                           .columns = columns});
}

/* next = (a I + b G + c G^2) X, where G = X X^T. A thread computes the same rows of each. */
static void iterate(const muon *m, const kernels *k, const matrix *x, const matrix *next, member me)
{
    range rows = range_part(m->rows, PADDING, me.index, me.count);
    multiply_rows(k, &m->gram, x, &m->tall, rows, m->columns, m->rows);
    member_wait(me);
    multiply_rows(k, &m->factor, &m->gram, &m->gram, rows, m->rows, m->rows);
    for (size_t column = 0; column < m->rows; column += m->factor.width) {
        float *square = matrix_at(&m->factor, rows.begin, column);
        k->combine(square, C, square, B, matrix_at(&m->gram, rows.begin, column),
                   range_length(rows) * m->factor.width);
    }
    for (size_t i = rows.begin; i < rows.end; i++)
        *matrix_at(&m->factor, i, i) += A;
    multiply_rows(k, next, &m->factor, x, rows, m->rows, m->columns);
    k->transpose(&m->tall, next, false, rows, (range){0, m->columns});
    member_wait(me);
}

static void update_momentum(const kernels *k, const update_rule *r, const update_block *b,
                            size_t row)
{
    float *velocity = b->first + row * b->stride;
    k->combine(velocity, r->beta1, velocity, r->gradient_scale,
               b->gradient + row * b->gradient_stride, b->columns);
}

/* Updates the momentum, and leaves the look-ahead gradient in `x`, with a norm of 1. */
static void start(const muon *m, const kernels *k, const update_rule *r, const update_block *b,
                  const matrix *x, member me)
{
    range rows = range_part(b->rows, PADDING, me.index, me.count);
    for (size_t row = rows.begin; row < rows.end; row++) {
        const float *gradient = b->gradient + row * b->gradient_stride;
        const float *velocity = b->first + row * b->stride;
        update_momentum(k, r, b, row);
        for (size_t at = 0; at < b->columns; at += x->width)
            k->combine(matrix_at(x, row, at), r->beta1, velocity + at, r->gradient_scale,
                       gradient + at, size_min(x->width, b->columns - at));
        m->row_squares[row] = 0;
    }
    matrix mine = matrix_from(*x, rows.begin, 0);
    k->add_row_sums(m->row_squares + rows.begin, &mine, &mine, range_length(rows), b->columns);
    member_wait(me);
    double squares = 0;
    for (size_t row = 0; row < b->rows; row++)
        squares += m->row_squares[row];
    for (size_t at = 0; at < b->columns; at += x->width) {
        float *values = matrix_at(&mine, 0, at);
        k->combine(values, (float)(1 / fmax(sqrt(squares), 1e-7)), values, 0, values,
                   range_length(rows) * x->width);
    }
}

/* Where the iterations leave X, turned as the layer's matrix is. */
static const matrix *result_of(const muon *m, const update_block *b)
{
    return b->rows <= b->columns ? &m->wide[MUON_ITERATIONS % 2] : &m->tall;
}

/* `b` is a layer's whole matrix, whose `first` is the momentum, and `r->beta1` is its decay. */
static void orthogonalise(const muon *m, const kernels *k, const update_rule *r,
                          const update_block *b, member me)
{
    bool is_wide = b->rows <= b->columns;
    range rows = range_part(b->rows, PADDING, me.index, me.count);
    const matrix *first = is_wide ? &m->wide[0] : &m->tall;
    start(m, k, r, b, first, me);
    k->transpose(is_wide ? &m->tall : &m->wide[0], first, false, rows, (range){0, b->columns});
    member_wait(me);
    for (int i = 0; i < MUON_ITERATIONS; i++)
        iterate(m, k, &m->wide[i % 2], &m->wide[1 - i % 2], me);
}

/* An orthogonal matrix's entries are about 1 / sqrt(columns), and AdamW's steps about 0.2. */
static void apply(const muon *m, const kernels *k, const update_rule *r, const update_block *b,
                  member me)
{
    range rows = range_part(b->rows, PADDING, me.index, me.count);
    const matrix *x = result_of(m, b);
    update_rule plain = *r;
    plain.kind = UPDATE_SGD;
    plain.gradient_scale = 0.2F * sqrtf((float)m->columns);
    for (size_t column = 0; column < b->columns; column += x->width) {
        update_block part =
            update_block_from(*b, rows.begin * b->stride + column, range_length(rows),
                              size_min(x->width, b->columns - column));
        part.gradient = matrix_at(x, rows.begin, column);
        part.gradient_stride = x->row_stride;
        k->update(&plain, &part);
    }
}

static status allocate(optimiser *o, pool *memory)
{
    muon *each = NULL;
    size_t makers[MOST_LAYERS] = {0};
    muon_deal(o->network, o->ranks->size, makers);
    TRY(ALLOCATE(memory, each, o->network->layer_count));
    o->room = each;
    for (size_t i = 0; i + 1 < o->network->layer_count; i++) {
        TRY(allocate_layer(&each[i], memory, o->kernels, &o->network->layers[i]));
        each[i].maker = makers[i];
    }
    return STATUS_OK;
}

double muon_products(const layer *l)
{
    double rows = (double)size_min(l->inputs, l->outputs);
    return MUON_ITERATIONS * rows * (2 * (double)(l->inputs * l->outputs) + rows * rows);
}

/* Threads that shared a small matrix would mostly wait for each other, so each takes whole ones. */
bool muon_is_shared(const layer *l)
{
    enum { SMALL_PRODUCT = 1 << 20 };
    return size_min(l->inputs, l->outputs) * l->inputs * l->outputs > SMALL_PRODUCT;
}

/* Each matrix goes to the rank that has the least to do so far. Passing on the results is worth it
 * only if that spares the busiest a fair part of the work. */
void muon_deal(const network *n, size_t ranks, size_t makers[MOST_LAYERS])
{
    double loads[MOST_LAYERS] = {0}, all = 0, most = 0;
    for (size_t i = 0; i + 1 < n->layer_count; i++) {
        makers[i] = 0;
        for (size_t rank = 1; rank < size_min(ranks, MOST_LAYERS); rank++)
            makers[i] = loads[rank] < loads[makers[i]] ? rank : makers[i];
        all += muon_products(&n->layers[i]);
        most = fmax(most, loads[makers[i]] += muon_products(&n->layers[i]));
    }
    for (size_t i = 0; most > 0.8 * all && i + 1 < n->layer_count; i++)
        makers[i] = MUON_EVERY_RANK;
}

typedef enum { FIND_UPDATE = 1, APPLY_UPDATE = 2 } update_parts;

/* Every rank keeps every matrix's momentum, so that any can write the checkpoint. */
static void update_layers(const optimiser *o, const update_rule *r, update_parts parts, member all)
{
    for (size_t i = 0; i + 1 < o->network->layer_count; i++) {
        bool is_shared = muon_is_shared(&o->network->layers[i]);
        if (!is_shared && all.index != i % all.count)
            continue;
        const muon *m = (const muon *)o->room + i;
        const member me = is_shared ? all : MEMBER_ALONE;
        update_block whole = optimiser_matrix(o, i);
        update_rule rule = optimiser_matrix_rule(o, r, i);
        rule.beta1 = (float)o->settings->momentum;
        bool makes = m->maker == MUON_EVERY_RANK || m->maker == o->ranks->rank;
        range rows = range_part(whole.rows, PADDING, me.index, me.count);
        if (parts & FIND_UPDATE && makes)
            orthogonalise(m, o->kernels, &rule, &whole, me);
        for (size_t row = rows.begin; parts & FIND_UPDATE && !makes && row < rows.end; row++)
            update_momentum(o->kernels, &rule, &whole, row);
        if (parts & APPLY_UPDATE)
            apply(m, o->kernels, &rule, &whole, me);
    }
}

static void share_updates(const optimiser *o)
{
    for (size_t i = 0; i + 1 < o->network->layer_count; i++) {
        const muon *m = (const muon *)o->room + i;
        update_block whole = optimiser_matrix(o, i);
        const matrix *x = result_of(m, &whole);
        communicator_share_in_step(o->ranks, m->maker, x->data,
                                   divide_up(whole.columns, x->width) * x->panel_stride);
    }
}

static void update_hidden(const optimiser *o, const update_rule *r, member me)
{
    const muon *first = o->room;
    if (first->maker == MUON_EVERY_RANK) {
        update_layers(o, r, FIND_UPDATE | APPLY_UPDATE, me);
        return;
    }
    update_layers(o, r, FIND_UPDATE, me);
    member_wait(me);
    if (me.index == 0)
        share_updates(o);
    member_wait(me);
    update_layers(o, r, APPLY_UPDATE, me);
}

const optimiser_method muon_method = {adamw_keeps, adamw_set_rule, allocate, update_hidden};
