/* Preloaded into the peers. Threads inherit the mode that it sets, so it reaches every pool. */
#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

__attribute__((constructor)) static void denormals_flush(void)
{
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
    unsigned long control, flush_to_zero = 1ul << 24;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | flush_to_zero));
#endif
}
