/* Stands in for the compiler's header, so that the AVX-512 kernels run on a CPU without AVX-512.
 * SIMDe emulates the intrinsics, except for those that it lacks or rounds differently. */
#pragma once

#define SIMDE_NO_NATIVE
#define SIMDE_NO_INLINE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <math.h>
#include <stdint.h>

#undef _mm512_fmadd_ps
#undef _mm512_dpbf16_ps
#define _mm512_fmadd_ps emulated_fmadd
#define _mm512_dpbf16_ps emulated_dpbf16
#define _mm512_cvtneps_pbh emulated_narrow
#define _mm512_cvtne2ps_pbh emulated_narrow_two
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4
#define __m512bh emulated_pairs

typedef uint32_t emulated_pairs __attribute__((vector_size(64)));
typedef uint16_t emulated_halves __attribute__((vector_size(32)));

/* Rounded once, where SIMDe rounds the product too. */
static inline __m512 emulated_fmadd(__m512 a, __m512 b, __m512 c)
{
    for (int i = 0; i < 16; i++)
        c[i] = fmaf(a[i], b[i], c[i]);
    return c;
}

/* Intel's VDPBF16PS: two fused multiply-adds, the upper halves first. SIMDe starts with the lower.
 */
static inline __m512 emulated_dpbf16(__m512 sum, emulated_pairs a, emulated_pairs b)
{
    sum = emulated_fmadd((__m512)(a & 0xffff0000U), (__m512)(b & 0xffff0000U), sum);
    return emulated_fmadd((__m512)(a << 16), (__m512)(b << 16), sum);
}

/* Intel's VCVTNEPS2BF16: to the nearest, ties to even. A NaN stays one, and a denormal is zero. */
static inline emulated_halves emulated_narrow(__m512 x)
{
    emulated_halves out = {0};
    for (int i = 0; i < 16; i++) {
        uint32_t word = ((emulated_pairs)x)[i];
        out[i] = isnan(x[i])                ? word >> 16 | 0x40
                 : (word & 0x7f800000) == 0 ? word >> 16 & 0x8000
                                            : (word + 0x7fff + (word >> 16 & 1)) >> 16;
    }
    return out;
}

static inline emulated_pairs emulated_narrow_two(__m512 high, __m512 low)
{
    union {
        emulated_halves halves[2];
        emulated_pairs whole;
    } both = {{emulated_narrow(low), emulated_narrow(high)}};
    return both.whole;
}
