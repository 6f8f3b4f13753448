/* The vector types, and what the compiler can do with them on any instruction set.
 *
 * Each instruction set's header adds vec_splat, vec_fma (a b + c), vec_sqrt, vec_transpose, and
 * vec_at_least and vec_at_most, which keep a NaN in `x` so that divergence cannot hide. Every one
 * is exactly rounded: estimates such as rsqrt differ between CPU makers, and ranks would drift. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline, unused))
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
#define UNROLLED_BY_4_FOR _Pragma("GCC unroll 4") for

/* Each lane's value in another type of vector. GCC has the built-in from version 9. */
#if defined(__clang__) || __GNUC__ >= 9
#define CONVERT_LANES(from, type) __builtin_convertvector(from, type)
#else
#define CONVERT_LANES(from, type)                   \
    ({                                              \
        __auto_type source = (from);                \
        type converted = {0};                       \
        UNROLLED_FOR (int at = 0; at < LANES; at++) \
            converted[at] = source[at];             \
        converted;                                  \
    })
#endif

enum { LANES = SIMD_LANES, TILE_VECTORS = SIMD_TILE_VECTORS, TILE_WIDTH = LANES * TILE_VECTORS };

typedef float vec __attribute__((vector_size(4 * SIMD_LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * SIMD_LANES)));
typedef int32_t mask __attribute__((vector_size(4 * SIMD_LANES))); /* a comparison's result */
typedef uint16_t halves __attribute__((vector_size(2 * SIMD_LANES)));
typedef vec unaligned_vec __attribute__((aligned(4), may_alias));

/* `x`, as a value that the compiler cannot see is the same in each turn of a loop. It would else
 * work out every multiple of it ahead, and keep them on the stack. */
INLINE size_t unhoisted(size_t x)
{
    __asm__ volatile("" : "+r"(x));
    return x;
}

INLINE vec vec_load(const void *from)
{
    return *(const unaligned_vec *)from;
}

INLINE void vec_store(void *to, vec x)
{
    *(unaligned_vec *)to = x;
}

INLINE vec vec_select(mask choose, vec yes, vec no)
{
    return (vec)((choose & (mask)yes) | (~choose & (mask)no));
}

/* x where `keep` holds, and 0 elsewhere. */
INLINE vec vec_keep(mask keep, vec x)
{
    return (vec)(keep & (mask)x);
}

INLINE vec vec_abs(vec x)
{
    return (vec)((bits)x & 0x7fffffffU);
}

INLINE mask vec_first_lanes(size_t count)
{
    mask lane = {0};
    UNROLLED_FOR (int i = 0; i < LANES; i++)
        lane[i] = i;
    return lane < (int32_t)count;
}

INLINE float vec_sum(vec x)
{
    UNROLLED_FOR (int half = LANES / 2; half; half /= 2)
        UNROLLED_FOR (int i = 0; i < half; i++)
            x[i] += x[i + half];
    return x[0];
}
