/* Moving values between layouts: rows to panels, transposes, and bf16 words. */
#pragma once

#include <string.h>

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* Stores a square of vectors as consecutive rows, or in bf16 as half as many rows of pairs. */
INLINE void store_square(const matrix *to, size_t row, size_t column, const vec v[LANES], bool bf16)
{
    float *first = matrix_at(to, bf16 ? row / 2 : row, column);
    const size_t stride = to->row_stride;
    if (bf16)
        UNROLLED_FOR (size_t i = 0; i < LANES / 2; i++)
            vec_store(first + i * stride, vec_pair(v[2 * i], v[2 * i + 1]));
    else
        UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            vec_store(first + i * stride, v[i]);
}

static void gather(const matrix *to, const matrix *by_sample, bool bf16, const float *const *rows,
                   size_t offset, size_t features, size_t first_sample)
{
    const matrix panels = *to, copy = by_sample ? *by_sample : (matrix){0};
    for (size_t f = 0; f < features; f += LANES) {
        vec v[LANES];
        UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            v[i] = vec_load(rows[i] + offset + f);
        if (features - f < LANES)
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                v[i] = vec_keep(vec_first_lanes(features - f), v[i]);
        if (by_sample)
            store_square(&copy, first_sample, f, v, bf16);
        vec_transpose(v);
        store_square(&panels, f, first_sample, v, false);
    }
}

static void transpose(const matrix *to, const matrix *from, bool bf16, range rows, range columns)
{
    const matrix source = *from, target = *to;
    for (size_t row = rows.begin; row < rows.end; row += LANES)
        for (size_t column = columns.begin; column < columns.end; column += LANES) {
            const float *first = matrix_at(&source, row, column);
            vec v[LANES];
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                v[i] = vec_load(first + i * source.row_stride);
            vec_transpose(v);
            store_square(&target, column, row, v, bf16);
        }
}

static void pair(float *words, const float *low, const float *high, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vec_store(words + i, vec_pair(vec_load(low + i), vec_load(high + i)));
}

static void narrow(float *words, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        halves h = vec_narrow(vec_load(values + i));
        memcpy(words + i / 2, &h, sizeof h);
    }
}
