/* AVX2 with FMA: 16 registers of 8 floats. */
#pragma once

#include <immintrin.h>

#define SIMD_ISA ISA_AVX2
#define SIMD_NATIVE_BF16 0
#define SIMD_LANES 8
#define SIMD_TILE_VECTORS 2

#include "kernels/simd/types.h"

INLINE vec vec_splat(float x)
{
    return _mm256_set1_ps(x);
}

INLINE vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vec vec_sqrt(vec x)
{
    return _mm256_sqrt_ps(x);
}

INLINE vec vec_at_least(vec x, vec low)
{
    return _mm256_max_ps(low, x);
}

INLINE vec vec_at_most(vec x, vec high)
{
    return _mm256_min_ps(high, x);
}

/* Shuffles stay within each half of a register until the last round. */
INLINE void vec_transpose(vec v[LANES])
{
    vec t[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i += 2) {
        t[i] = _mm256_unpacklo_ps(v[i], v[i + 1]);
        t[i + 1] = _mm256_unpackhi_ps(v[i], v[i + 1]);
    }
    vec u[LANES];
    UNROLLED_FOR (int i = 0; i < LANES; i += 2) {
        int from = i / 4 * 4 + i % 4 / 2;
        u[i] = _mm256_shuffle_ps(t[from], t[from + 2], 0x44);
        u[i + 1] = _mm256_shuffle_ps(t[from], t[from + 2], 0xee);
    }
    UNROLLED_FOR (int i = 0; i < LANES / 2; i++) {
        v[i] = _mm256_insertf128_ps(u[i], _mm256_castps256_ps128(u[i + 4]), 1);
        v[i + 4] = _mm256_permute2f128_ps(u[i], u[i + 4], 0x31);
    }
}
