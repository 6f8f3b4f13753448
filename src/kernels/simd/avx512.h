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

/* Two rounds turn the 4 x 4 squares within each quarter of a register, and two move the quarters.
 */
INLINE void vec_transpose(vec v[LANES])
{
    vec t[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i += 2) {
        t[i] = _mm512_unpacklo_ps(v[i], v[i + 1]);
        t[i + 1] = _mm512_unpackhi_ps(v[i], v[i + 1]);
    }
    UNROLLED_FOR (int i = 0; i < LANES; i += 2) {
        int from = i / 4 * 4 + i % 4 / 2;
        v[i] = (vec)_mm512_unpacklo_pd((__m512d)t[from], (__m512d)t[from + 2]);
        v[i + 1] = (vec)_mm512_unpackhi_pd((__m512d)t[from], (__m512d)t[from + 2]);
    }
    UNROLLED_FOR (int i = 0; i < LANES / 2; i++) {
        int from = i / 4 * 8 + i % 4;
        t[from] = _mm512_shuffle_f32x4(v[from], v[from + 4], 0x88);
        t[from + 4] = _mm512_shuffle_f32x4(v[from], v[from + 4], 0xdd);
    }
    UNROLLED_FOR (int i = 0; i < LANES / 2; i++) {
        v[i] = _mm512_shuffle_f32x4(t[i], t[i + 8], 0x88);
        v[i + 8] = _mm512_shuffle_f32x4(t[i], t[i + 8], 0xdd);
    }
}

#if SIMD_NATIVE_BF16
INLINE halves vec_narrow(vec x)
{
    return (halves)_mm512_cvtneps_pbh(x);
}

INLINE vec vec_narrow_two(vec first, vec second)
{
    return (vec)_mm512_cvtne2ps_pbh(second, first);
}

/* Each index here is of a half. */
INLINE vec vec_pair(vec low, vec high)
{
    const bits lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec)_mm512_permutexvar_epi16((__m512i)(lane | (lane + 16) << 16),
                                         (__m512i)vec_narrow_two(low, high));
}

INLINE vec vec_dot_pairs(vec a, vec b, vec sum)
{
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
#endif
