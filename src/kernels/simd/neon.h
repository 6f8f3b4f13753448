/* NEON: 32 registers of 4 floats. */
#pragma once

#include <arm_neon.h>

#define SIMD_ISA ISA_NEON
#define SIMD_NATIVE_BF16 0
#define SIMD_LANES 4
#define SIMD_TILE_VECTORS 4

#include "kernels/simd/types.h"

INLINE vec vec_splat(float x)
{
    return vdupq_n_f32(x);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

INLINE vec vec_sqrt(vec x)
{
    return vsqrtq_f32(x);
}

INLINE vec vec_at_least(vec x, vec low)
{
    return vmaxq_f32(x, low);
}

INLINE vec vec_at_most(vec x, vec high)
{
    return vminq_f32(x, high);
}

INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    *low = vzip1q_f32(a, b);
    *high = vzip2q_f32(a, b);
}

#include "kernels/simd/transpose.h"
