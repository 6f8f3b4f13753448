/* Moving values between layouts: rows to panels, transposes, and bf16 words. */
#pragma once

#include <string.h>

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* Stores the first `count` vectors of a square as consecutive rows. */
INLINE void store_rows(const matrix *to, size_t row, size_t column, const vec v[LANES],
                       size_t count)
{
    float *first = matrix_at(to, row, column);
    const size_t stride = unhoisted(to->row_stride);
    UNROLLED_FOR (size_t i = 0; i < count; i++)
        vec_store(first + i * stride, v[i]);
}

/* Stores a square turned over, so that its columns become rows from `row` on. */
INLINE void store_turned(const matrix *to, size_t row, size_t column, vec v[LANES])
{
    vec_transpose(v);
    store_rows(to, row, column, v, LANES);
}

/* The same in bf16, for one square or two side by side. Rounding first halves the shuffles. */
INLINE void store_turned_words(const matrix *to, size_t row, size_t column, vec words[LANES],
                               bool has_two)
{
    vec_transpose(words);
    if (has_two)
        store_rows(to, row / 2, column, words, LANES);
    else
        store_rows(to, row / 2, column, words, LANES / 2);
}

/* A vector of a row's features from `first` on, with zeros after the last. */
INLINE vec load_features(const float *row, size_t first, size_t features)
{
    vec v = vec_load(row + first);
    return features - first < LANES ? vec_keep(vec_first_lanes(features - first), v) : v;
}

static void gather_floats(matrix to, matrix by_sample, const float *const *rows, size_t offset,
                          size_t features, size_t first_sample)
{
    for (size_t f = 0; f < features; f += LANES) {
        vec v[LANES];
        UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            v[i] = load_features(rows[i] + offset, f, features);
        if (by_sample.data)
            store_rows(&by_sample, first_sample, f, v, LANES);
        store_turned(&to, f, first_sample, v);
    }
}

INLINE void gather_square_words(const matrix *to, const matrix *by_sample, const float *const *rows,
                                size_t offset, range features, size_t first_sample, bool has_two)
{
    const size_t f = features.begin;
    vec words[LANES], pairs[2][LANES];
    UNROLLED_FOR (size_t i = 0; i < LANES; i += 2) {
        vec v[2][2] = {0};
        UNROLLED_FOR (size_t half = 0; half <= has_two; half++) {
            v[0][half] = load_features(rows[i] + offset, f + half * LANES, features.end);
            v[1][half] = load_features(rows[i + 1] + offset, f + half * LANES, features.end);
            pairs[half][i / 2] = vec_pair(v[0][half], v[1][half]);
        }
        words[i] = vec_narrow_two(v[0][0], v[0][1]);
        words[i + 1] = vec_narrow_two(v[1][0], v[1][1]);
    }
    UNROLLED_FOR (size_t half = 0; half <= has_two; half++)
        if (by_sample->data)
            store_rows(by_sample, first_sample / 2, f + half * LANES, pairs[half], LANES / 2);
    store_turned_words(to, f, first_sample, words, has_two);
}

static void gather_words(matrix to, matrix by_sample, const float *const *rows, size_t offset,
                         size_t features, size_t first_sample)
{
    for (range f = {0, features}; f.begin < f.end; f.begin += 2 * LANES)
        if (range_length(f) > LANES)
            gather_square_words(&to, &by_sample, rows, offset, f, first_sample, true);
        else
            gather_square_words(&to, &by_sample, rows, offset, f, first_sample, false);
}

static void gather(const matrix *to, const matrix *by_sample, bool bf16, const float *const *rows,
                   size_t offset, size_t features, size_t first_sample)
{
    (bf16 ? gather_words : gather_floats)(*to, by_sample ? *by_sample : (matrix){0}, rows, offset,
                                          features, first_sample);
}

static void transpose(const matrix *to, const matrix *from, bool bf16, range rows, range columns)
{
    const matrix source = *from, target = *to;
    for (size_t row = rows.begin; row < rows.end; row += LANES)
        for (size_t column = columns.begin; column < columns.end; column += LANES << bf16) {
            const float *first = matrix_at(&source, row, column);
            const size_t stride = unhoisted(source.row_stride);
            vec v[LANES];
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                v[i] = vec_load(first + i * stride);
            if (!bf16) {
                store_turned(&target, column, row, v);
                continue;
            }
            bool has_two = column + LANES < columns.end;
            const float *second = has_two ? matrix_at(&source, row, column + LANES) : first;
            UNROLLED_FOR (size_t i = 0; i < LANES; i++)
                v[i] = vec_narrow_two(v[i], vec_load(second + i * stride));
            store_turned_words(&target, column, row, v, has_two);
        }
}

/* One vector from each of two rows, the first of which is even. */
INLINE void round_two_rows(const rounding *to, size_t row, size_t column, const vec v[2],
                           bool has_second)
{
    if (to->paired)
        vec_store(to->paired + row / 2 * to->paired_stride + column,
                  vec_pair(v[0], has_second ? v[1] : vec_splat(0)));
    UNROLLED_FOR (size_t i = 0; i <= has_second; i++)
        if (to->narrowed) {
            halves h = vec_narrow(v[i]);
            memcpy(to->narrowed + (row + i) * to->narrowed_stride + column / 2, &h, sizeof h);
        }
}

static void round_rectangle(const rounding *to, const float *from, size_t stride, size_t rows,
                            size_t columns)
{
    const rounding r = *to;
    size_t row = 0;
    for (; row + 1 < rows; row += 2, from += 2 * stride)
        for (size_t at = 0; at < columns; at += LANES)
            round_two_rows(&r, row, at, (vec[]){vec_load(from + at), vec_load(from + stride + at)},
                           true);
    for (size_t at = 0; row < rows && at < columns; at += LANES)
        round_two_rows(&r, row, at, (vec[2]){vec_load(from + at)}, false);
}
