/* The optimisers' steps, and the plain arithmetic on arrays around them. */
#pragma once

#include "kernels/ops/layout.h"

static void multiply_each(float *out, const float *x, const float *y, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store(out + i, vec_load(x + i) * vec_load(y + i));
}

static void combine(float *out, float a, const float *x, float b, const float *y, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store(out + i, vec_fma(vec_load(x + i), vec_splat(a), vec_load(y + i) * b));
}

/* Each lane's sum along some rows. Many at once do not wait for each other. x and y are laid out
 * alike. */
INLINE void sum_lanes(vec sum[LANES], const matrix *x, const matrix *y, size_t row, int rows,
                      size_t columns)
{
    UNROLLED_FOR (int r = 0; r < rows; r++)
        sum[r] = vec_splat(0);
    for (size_t column = 0; column < columns; column += LANES) {
        size_t at = (size_t)(matrix_at(x, row, column) - x->data),
               stride = unhoisted(x->row_stride);
        UNROLLED_FOR (int r = 0; r < rows; r++, at += stride) {
            vec term = vec_load(x->data + at);
            sum[r] = y ? vec_fma(term, vec_load(y->data + at), sum[r]) : sum[r] + term;
        }
    }
}

/* A square of lanes is turned over, and then added up in the order of vec_sum. */
static void add_row_sums(float *sums, const matrix *x, const matrix *y, size_t rows, size_t columns)
{
    vec sum[LANES];
    size_t row = 0;
    for (; row + LANES <= rows; row += LANES) {
        sum_lanes(sum, x, y, row, LANES, columns);
        vec_transpose(sum);
        UNROLLED_FOR (int half = LANES / 2; half; half /= 2)
            UNROLLED_FOR (int i = 0; i < half; i++)
                sum[i] += sum[i + half];
        vec_store(sums + row, vec_load(sums + row) + sum[0]);
    }
    for (; row < rows; row++) {
        sum_lanes(sum, x, y, row, 1, columns);
        sums[row] += vec_sum(sum[0]);
    }
}

/* Each optimiser takes the weights and their gradient, and returns the new weights. */
INLINE vec sgd(const update_rule *r, update_kind kind, vec w, vec g, float *velocity, size_t at)
{
    g = vec_fma(w, vec_splat(r->decay), g);
    if (kind != UPDATE_SGD) {
        vec v = vec_fma(vec_load(velocity + at), vec_splat(r->beta1), g);
        vec_store(velocity + at, v);
        g = kind == UPDATE_NESTEROV ? vec_fma(v, vec_splat(r->beta1), g) : v;
    }
    return vec_fma(g, vec_splat(-r->rate), w);
}

INLINE vec adamw(const update_rule *r, vec w, vec g, float *first, float *second)
{
    vec m = vec_fma(vec_load(first), vec_splat(r->beta1), g * r->rest1);
    vec v = vec_fma(vec_load(second), vec_splat(r->beta2), g * g * r->rest2);
    vec_store(first, m);
    vec_store(second, v);
    vec size = vec_fma(vec_sqrt(v), vec_splat(r->correction2), vec_splat(1e-8F));
    return vec_fma(m / size, vec_splat(-r->rate * r->correction1), w * (1 - r->rate * r->decay));
}

/* Updates one vector of weights, and returns it. */
INLINE vec update_vector(update_kind kind, const update_rule *r, const update_block *b, size_t row,
                         size_t column)
{
    size_t at = row * b->stride + column;
    const float *gradient = b->gradient + row * b->gradient_stride + column;
    vec w = vec_load(b->weight + at), g = vec_load(gradient);
    for (size_t i = 0; i < b->more_gradients; i++)
        g += vec_load(gradient += b->gradient_spacing);
    g *= r->gradient_scale;
    w = kind == UPDATE_ADAMW ? adamw(r, w, g, b->first + at, b->second + at)
                             : sgd(r, kind, w, g, b->first, at);
    if (r->shrink > 0)
        w -= vec_at_most(vec_at_least(w, vec_splat(-r->shrink)), vec_splat(r->shrink));
    vec_store(b->weight + at, w);
    if (r->average_share > 0)
        vec_store(b->average + at, vec_fma(w, vec_splat(r->average_share),
                                           vec_load(b->average + at) * (1 - r->average_share)));
    return w;
}

/* Other cores have read the weights, and a store would wait for them to give up their copies. */
INLINE void claim_two_rows(const update_block *b, size_t row, size_t column)
{
    const rounding *to = &b->rounded;
    UNROLLED_FOR (size_t i = row; i < row + 2; i++) {
        __builtin_prefetch(b->weight + i * b->stride + column, 1);
        if (to->narrowed)
            __builtin_prefetch(to->narrowed + i * to->narrowed_stride + column / 2, 1);
    }
    if (to->paired)
        __builtin_prefetch(to->paired + row / 2 * to->paired_stride + column, 1);
}

/* The rule and the block come by value, so that no store can be taken to change them. */
INLINE void update_as(update_kind kind, update_rule r, update_block b)
{
    enum { CLAIMED_AHEAD = 1024 };
    size_t row = 0, ahead = b.rows > 2 ? 2 * divide_up(CLAIMED_AHEAD / 2, b.columns + 1) : 2;
    for (; row + 1 < b.rows; row += 2)
        for (size_t column = 0; column < b.columns; column += LANES) {
            if (row + ahead + 1 < b.rows)
                claim_two_rows(&b, row + ahead, column);
            vec w[2];
            UNROLLED_FOR (size_t i = 0; i < 2; i++)
                w[i] = update_vector(kind, &r, &b, row + i, column);
            round_two_rows(&b.rounded, row, column, w, true);
        }
    for (size_t column = 0; row < b.rows && column < b.columns; column += LANES)
        round_two_rows(&b.rounded, row, column, (vec[2]){update_vector(kind, &r, &b, row, column)},
                       false);
}

static void update(const update_rule *r, const update_block *b)
{
    // clang-format off
    switch (r->kind) {
    case UPDATE_SGD:      update_as(UPDATE_SGD, *r, *b); break;
    case UPDATE_MOMENTUM: update_as(UPDATE_MOMENTUM, *r, *b); break;
    case UPDATE_NESTEROV: update_as(UPDATE_NESTEROV, *r, *b); break;
    case UPDATE_ADAMW:    update_as(UPDATE_ADAMW, *r, *b); break;
    }
    // clang-format on
}
