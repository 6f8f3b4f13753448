/* Prints the GFLOP/s of multiply-adds that touch only registers, on all OpenMP threads.
 *
 * Usage: peak SECONDS. The compiler's flags choose the instruction. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* PRODUCTS is the multiplications in each lane; CHAINS is enough independent sums to hide the
 * instruction's latency, and few enough to stay in registers. */
#if defined(__AVX512BF16__)
#include <immintrin.h>
typedef __m512 vector;
enum { PRODUCTS = 2, CHAINS = 24 };
#define MULTIPLY_ADD(sum, a, b) _mm512_dpbf16_ps(sum, (__m512bh)(a), (__m512bh)(b))
#elif defined(__AVX512F__)
#include <immintrin.h>
typedef __m512 vector;
enum { PRODUCTS = 1, CHAINS = 24 };
#define MULTIPLY_ADD(sum, a, b) _mm512_fmadd_ps(a, b, sum)
#elif defined(__FMA__)
#include <immintrin.h>
typedef __m256 vector;
enum { PRODUCTS = 1, CHAINS = 12 };
#define MULTIPLY_ADD(sum, a, b) _mm256_fmadd_ps(a, b, sum)
#elif defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)
#include <arm_neon.h>
typedef float32x4_t vector;
enum { PRODUCTS = 2, CHAINS = 24 };
#define MULTIPLY_ADD(sum, a, b) \
    vbfdotq_f32(sum, vreinterpretq_bf16_f32(a), vreinterpretq_bf16_f32(b))
#elif defined(__aarch64__)
#include <arm_neon.h>
typedef float32x4_t vector;
enum { PRODUCTS = 1, CHAINS = 24 };
#define MULTIPLY_ADD(sum, a, b) vfmaq_f32(sum, a, b)
#else
typedef float vector __attribute__((vector_size(16)));
enum { PRODUCTS = 1, CHAINS = 12 };
#define MULTIPLY_ADD(sum, a, b) ((sum) * (a) + (b))
#endif

enum { LANES = sizeof(vector) / sizeof(float), ROUNDS = 100000 };

/* The compiler can neither know what is read from here nor drop what is written. */
static volatile vector factor = {0.5f, 0.25f, 0.125f, 0.0625f};
static _Thread_local volatile vector result;

/* Returns the FLOP done. */
static double burst(void)
{
    vector a = factor, b = factor, sums[CHAINS];
#pragma GCC unroll 32
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = factor;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 32
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = MULTIPLY_ADD(sums[chain], a, b);
    }
#pragma GCC unroll 32
    for (int chain = 0; chain < CHAINS; chain++)
        result = sums[chain];
    return 2.0 * PRODUCTS * LANES * CHAINS * ROUNDS;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: peak SECONDS\n", stderr);
        return 2;
    }
    double flop = 0, start = omp_get_wtime(), end = start + atof(argv[1]);
#pragma omp parallel reduction(+ : flop)
    while (omp_get_wtime() < end)
        flop += burst();
    printf("%f\n", flop / (omp_get_wtime() - start) / 1e9);
    return 0;
}
