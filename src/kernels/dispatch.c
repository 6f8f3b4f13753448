/* Which kernels this CPU runs. Compiled with no instruction-set flags. */
#include "kernels/kernels.h"

const char *const isa_names[] = {"auto", "avx512", "avx2", "neon", "portable", NULL};

extern const kernels kernels_avx512_bf16, kernels_avx512, kernels_avx2, kernels_neon,
    kernels_portable;

#if defined(__x86_64__)

#ifdef KERNELS_AVX512_BF16
#define CPU_HAS_BF16 __builtin_cpu_supports("avx512bf16")
#else /* the compiler is too old for them */
#define CPU_HAS_BF16 false
#endif

const kernels *const kernel_tables[] = {
#ifdef KERNELS_AVX512_BF16
    &kernels_avx512_bf16,
#endif
    &kernels_avx512, &kernels_avx2, &kernels_portable, NULL};

bool kernels_can_run(const kernels *k)
{
    __builtin_cpu_init();
    if (k->isa == ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
               (!k->native_bf16 || CPU_HAS_BF16);
    if (k->isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return true;
}

/* MXCSR: flush to zero, denormals are zero, every exception masked, round to nearest. */
uint64_t float_mode_enter(void)
{
    uint64_t mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(0x9fc0);
    return mode;
}

void float_mode_restore(uint64_t mode)
{
    __builtin_ia32_ldmxcsr((unsigned)mode);
}

#elif defined(__aarch64__)

const kernels *const kernel_tables[] = {&kernels_neon, &kernels_portable, NULL};

bool kernels_can_run(const kernels *k)
{
    (void)k; /* NEON is part of the architecture */
    return true;
}

/* The mode is FPCR, with the exception flags of FPSR above it. FPCR's bit 24 flushes to zero. */
uint64_t float_mode_enter(void)
{
    uint64_t control, flags;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(flags));
    float_mode_restore((uint64_t)1 << 24);
    return control | flags << 32;
}

void float_mode_restore(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" ::"r"(mode & UINT32_MAX), "r"(mode >> 32)
                     : "memory");
}

#else
#error "ffnn runs on x86-64 and AArch64"
#endif

const kernels *kernels_best(void)
{
    const kernels *const *k = kernel_tables;
    while (!kernels_can_run(*k))
        k++;
    return *k;
}
