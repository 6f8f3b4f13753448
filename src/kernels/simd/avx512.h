/* AVX-512, with or without its bf16 dot product: 32 registers of 16 floats. */
#pragma once

#include <immintrin.h>

#define SIMD_ISA ISA_AVX512
#ifndef SIMD_NATIVE_BF16
#define SIMD_NATIVE_BF16 0
#endif
#define SIMD_LANES 16
#define SIMD_TILE_VECTORS 4

#include "kernels/simd/types.h"

INLINE vec vec_splat(float x)
{
    return _mm512_set1_ps(x);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vec vec_sqrt(vec x)
{
    return _mm512_sqrt_ps(x);
}

INLINE vec vec_at_least(vec x, vec low)
{
    return _mm512_max_ps(low, x);
}

INLINE vec vec_at_most(vec x, vec high)
{
    return _mm512_min_ps(high, x);
}

INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    const bits order = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    *low = _mm512_permutex2var_ps(a, (__m512i)order, b);
    *high = _mm512_permutex2var_ps(a, (__m512i)(order + 8), b);
}

#include "kernels/simd/transpose.h"

#if SIMD_NATIVE_BF16
INLINE halves vec_narrow(vec x)
{
    return (halves)_mm512_cvtneps_pbh(x);
}

/* The instruction leaves all of `low` before all of `high`. Each index here is of a half. */
INLINE vec vec_pair(vec low, vec high)
{
    const bits lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec)_mm512_permutexvar_epi16((__m512i)(lane | (lane + 16) << 16),
                                         (__m512i)_mm512_cvtne2ps_pbh(high, low));
}

INLINE vec vec_dot_pairs(vec a, vec b, vec sum)
{
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
#endif
