/* One register tile of a matrix product. */
#pragma once

#include "kernels/ops/activation.h"

enum {
    TILE_ROWS = 6,
    TALL_ROWS = 12 /* for a tile of one vector, where fewer sums would wait for each other */
};

typedef vec tile[TALL_ROWS][TILE_VECTORS];

/* Runs `r` and `v` over a tile. `rows`, `vectors` and `bf16` are constants in each copy of the
 * functions below, so the sums are registers. */
#define FOR_EACH_SUM(rows, vectors)           \
    UNROLLED_FOR (int r = 0; r < (rows); r++) \
        UNROLLED_FOR (int v = 0; v < (vectors); v++)

/* sum += left[.] (x) right[.], for one word along the summed index. */
INLINE void tile_step(tile sum, const float *left, size_t row_stride, const float *right, int rows,
                      int vectors, bool bf16)
{
    vec b[TILE_VECTORS];
    UNROLLED_FOR (int v = 0; v < vectors; v++)
        b[v] = vec_load(right + (size_t)v * LANES);
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        vec a = vec_splat(left[r * row_stride]);
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sum[r][v] = bf16 ? vec_dot_pairs(a, b[v], sum[r][v]) : vec_fma(a, b[v], sum[r][v]);
    }
}

/* What is prefetched during a stretch: one address with each word of depth. */
typedef struct {
    const float *at;
    size_t pace;
} fetch;

/* Adds `length` words of depth, from `at` in `left`. It prefetches along `a` and `b` meanwhile. */
INLINE void tile_sum(tile sum, const matrix *left, const float *at, const float *right,
                     size_t right_stride, size_t length, fetch a, fetch b, int rows, int vectors,
                     bool bf16)
{
    UNROLLED_BY_4_FOR (; length; length--) {
        tile_step(sum, at, left->row_stride, right, rows, vectors, bf16);
        if (vectors > 1) { /* a lone vector leaves no load to spare */
            __builtin_prefetch(a.at);
            __builtin_prefetch(b.at);
        }
        at += left->column_stride;
        right += right_stride;
        a.at += a.pace;
        b.at += b.pace;
    }
}

INLINE void tile_start(tile sum, const float *from, size_t stride, const float *bias, int rows,
                       int vectors)
{
    if (from)
        FOR_EACH_SUM (rows, vectors)
            sum[r][v] = vec_load(from + r * stride + (size_t)v * LANES);
    else
        FOR_EACH_SUM (rows, vectors)
            sum[r][v] = vec_splat(bias ? bias[r] : 0);
}

INLINE void tile_store(tile sum, float *out, float *slope, size_t stride, product_ending ending,
                       int rows, int vectors)
{
    if (ending == ENDING_RELU && slope)
        FOR_EACH_SUM (rows, vectors)
            vec_store(slope + r * stride + (size_t)v * LANES, relu(sum[r][v]).slope);
    if (ending == ENDING_RELU)
        FOR_EACH_SUM (rows, vectors)
            sum[r][v] = relu(sum[r][v]).value;
    if (ending == ENDING_TIMES_SLOPE)
        FOR_EACH_SUM (rows, vectors)
            sum[r][v] *= vec_load(slope + r * stride + (size_t)v * LANES);
    FOR_EACH_SUM (rows, vectors)
        vec_store(out + r * stride + (size_t)v * LANES, sum[r][v]);
}
