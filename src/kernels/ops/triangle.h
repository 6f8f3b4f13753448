/* A symmetric matrix of doubles, changed and multiplied by a vector in one pass over it. Moving the
 * matrix is the whole cost, so products and sums are not fused. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

enum { DOUBLE_LANES = LANES / 2 };

typedef double doubles __attribute__((vector_size(sizeof(vec))));

INLINE doubles doubles_load(const double *from)
{
    return (doubles)vec_load(from);
}

/* One tile, whose first element is in this row and column. It takes `share` of the change. The
 * products along its rows go to `sums`, and those down its columns to the result. */
INLINE void triangle_tile(const triangle_pass *p, double *tile, size_t row, size_t column,
                          double share, doubles sums[TRIANGLE_TILE])
{
    UNROLLED_FOR (size_t at = 0; at < TRIANGLE_TILE; at += DOUBLE_LANES) {
        doubles first = doubles_load(p->right[0] + column + at) * share,
                second = doubles_load(p->right[1] + column + at) * share,
                in = doubles_load(p->in + column + at), down = {0};
        UNROLLED_FOR (size_t r = 0; r < TRIANGLE_TILE; r++) {
            double *place = tile + r * TRIANGLE_TILE + at;
            doubles changed = doubles_load(place) * p->keep +
                              (first * p->left[0][row + r] + second * p->left[1][row + r]);
            vec_store(place, (vec)changed);
            sums[r] += changed * in;
            down += changed * p->in[row + r];
        }
        vec_store(p->out + column + at, (vec)(doubles_load(p->out + column + at) + down));
    }
}

static void change_and_multiply(const triangle_pass *given, range strips)
{
    const triangle_pass p = *given; /* a copy, which no store can change */
    for (size_t strip = strips.begin; strip < strips.end; strip++) {
        size_t row = strip * TRIANGLE_TILE;
        double *tile = p.tiles + triangle_offset(strip);
        doubles sums[TRIANGLE_TILE] = {0};
        for (size_t column = 0; column < row; column += TRIANGLE_TILE)
            triangle_tile(&p, tile + column * TRIANGLE_TILE, row, column, 1, sums);
        triangle_tile(&p, tile + row * TRIANGLE_TILE, row, row, 0.5, sums);
        UNROLLED_FOR (size_t r = 0; r < TRIANGLE_TILE; r++)
            UNROLLED_FOR (int lane = 0; lane < DOUBLE_LANES; lane++)
                p.out[row + r] += sums[r][lane];
    }
}
