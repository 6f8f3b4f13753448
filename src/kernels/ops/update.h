/* The optimisers' steps, and the plain arithmetic on arrays around them. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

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

/* A few rows at once, so that their sums do not wait for each other. x and y are laid out alike. */
INLINE void add_some_row_sums(float *sums, const matrix *x, const matrix *y, size_t row, int rows,
                              size_t columns)
{
    vec sum[8] = {0};
    for (size_t column = 0; column < columns; column += LANES) {
        size_t at = (size_t)(matrix_at(x, row, column) - x->data);
        UNROLLED_FOR (int r = 0; r < rows; r++, at += x->row_stride) {
            vec term = vec_load(x->data + at);
            sum[r] = y ? vec_fma(term, vec_load(y->data + at), sum[r]) : sum[r] + term;
        }
    }
    UNROLLED_FOR (int r = 0; r < rows; r++)
        sums[row + r] += vec_sum(sum[r]);
}

static void add_row_sums(float *sums, const matrix *x, const matrix *y, size_t rows, size_t columns)
{
    size_t row = 0;
    for (; row + 8 <= rows; row += 8)
        add_some_row_sums(sums, x, y, row, 8, columns);
    for (; row < rows; row++)
        add_some_row_sums(sums, x, y, row, 1, columns);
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

/* The rule and the block come by value, so that no store can be taken to change them. */
INLINE void update_as(update_kind kind, update_rule r, update_block b)
{
    for (size_t row = 0; row < b.rows; row++)
        for (size_t column = 0; column < b.columns; column += LANES) {
            size_t at = row * b.stride + column;
            vec w = vec_load(b.weight + at);
            vec g = vec_load(b.gradient + row * b.gradient_stride + column) * r.gradient_scale;
            w = kind == UPDATE_ADAMW ? adamw(&r, w, g, b.first + at, b.second + at)
                                     : sgd(&r, kind, w, g, b.first, at);
            if (r.shrink > 0)
                w -= vec_at_most(vec_at_least(w, vec_splat(-r.shrink)), vec_splat(r.shrink));
            vec_store(b.weight + at, w);
            if (r.average_share > 0)
                vec_store(b.average + at,
                          vec_fma(w, vec_splat(r.average_share),
                                  vec_load(b.average + at) * (1 - r.average_share)));
        }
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
