/* Plain C over the compiler's vectors of 4 floats, for any CPU. */
#pragma once

#include <math.h>

#define SIMD_ISA ISA_PORTABLE
#define SIMD_NATIVE_BF16 0
#define SIMD_LANES 4
#define SIMD_TILE_VECTORS 2

#include "kernels/simd/types.h"

INLINE vec vec_splat(float x)
{
    return (vec){x, x, x, x};
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

INLINE vec vec_sqrt(vec x)
{
    return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vec vec_at_least(vec x, vec low)
{
    return vec_select(x < low, low, x);
}

INLINE vec vec_at_most(vec x, vec high)
{
    return vec_select(x > high, high, x);
}

INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    *low = (vec){a[0], b[0], a[1], b[1]};
    *high = (vec){a[2], b[2], a[3], b[3]};
}

#include "kernels/simd/transpose.h"
