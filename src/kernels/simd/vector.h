/* Vectors of this build's instruction set, with exp, log and bf16 written once over them. */
#pragma once

#include SIMD_HEADER

#if !SIMD_NATIVE_BF16
/* The nearest bf16, ties to even, in the upper half of each word. */
INLINE bits vec_round_bf16(vec x)
{
    return (bits)x + 0x7fffU + ((bits)x >> 16 & 1U);
}

INLINE vec vec_pair(vec low, vec high)
{
    return (vec)(vec_round_bf16(low) >> 16 | (vec_round_bf16(high) & 0xffff0000U));
}

INLINE halves vec_narrow(vec x)
{
    return CONVERT_LANES(vec_round_bf16(x) >> 16, halves);
}

/* The words of `first`'s neighbouring values, and then those of `second`'s. */
INLINE vec vec_narrow_two(vec first, vec second)
{
    union {
        halves each[2];
        vec both;
    } words = {{vec_narrow(first), vec_narrow(second)}};
    return words.both;
}
#endif

INLINE vec vec_pair_low(vec words)
{
    return (vec)((bits)words << 16);
}

INLINE vec vec_pair_high(vec words)
{
    return (vec)((bits)words & 0xffff0000U);
}

#if !SIMD_NATIVE_BF16
/* sum + the products of the two bf16 values in each word, the upper ones first. */
INLINE vec vec_dot_pairs(vec a, vec b, vec sum)
{
    sum = vec_fma(vec_pair_high(a), vec_pair_high(b), sum);
    return vec_fma(vec_pair_low(a), vec_pair_low(b), sum);
}
#endif

/* exp(x) = power * (1 + rest), where power is 2^n and rest is small. */
typedef struct {
    vec power, rest;
} exp_parts;

/* x is held where 2^n is a normal float. With r = x - n ln 2 within +-0.35, the Taylor series of
 * exp(r) - 1 to r^7 is good to 2e-8. ln 2 is split so that n times its first part is exact. */
INLINE exp_parts vec_exp_parts(vec x)
{
    const float rounder = 0x1.8p23F + 127; /* leaves n + 127 in the low bits of a sum */
    x = vec_at_most(vec_at_least(x, vec_splat(-87)), vec_splat(88));
    vec shifted = vec_fma(x, vec_splat(1.44269504F), vec_splat(rounder)), n = shifted - rounder;
    vec r = vec_fma(n, vec_splat(-0x1.62e4p-1F), x);
    r = vec_fma(n, vec_splat(-1.42860677e-6F), r);
    static const float series[] = {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2, 1};
    vec sum = vec_splat(1.F / 5040);
    UNROLLED_FOR (int i = 0; i < 6; i++)
        sum = vec_fma(sum, r, vec_splat(series[i]));
    return (exp_parts){(vec)((bits)shifted << 23), sum * r};
}

INLINE vec vec_exp(vec x)
{
    exp_parts e = vec_exp_parts(x);
    return vec_fma(e.power, e.rest, e.power);
}

/* exp(x) - 1, accurate near 0. */
INLINE vec vec_expm1(vec x)
{
    exp_parts e = vec_exp_parts(x);
    return vec_fma(e.power, e.rest, e.power - 1);
}

/* 2 atanh(s) = log((1 + s) / (1 - s)), by its series, good to 1e-8 of the result for |s| <= 1/3. */
INLINE vec vec_twice_atanh(vec s)
{
    vec sum = vec_splat(2.F / 15);
    UNROLLED_FOR (int odd = 13; odd > 0; odd -= 2)
        sum = vec_fma(sum, s * s, vec_splat(2.F / (float)odd));
    return sum * s;
}

/* log(1 + x), for x in [0, 1]. */
INLINE vec vec_log1p(vec x)
{
    return vec_twice_atanh(x / (x + 2));
}

/* For positive x = 2^n m, with m in [1, 2). Adding 0 x keeps a NaN. */
INLINE vec vec_log(vec x)
{
    vec n = CONVERT_LANES((mask)((bits)x >> 23) - 127, vec);
    vec m = (vec)(((bits)x & 0x007fffffU) | 0x3f800000U);
    return vec_fma(n, vec_splat(0.693147181F), vec_log1p(m - 1)) + x * 0;
}
