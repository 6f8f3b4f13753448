/* OpenMP's threads, and barriers for sets of them. */
#include "base/threads.h"

#include <limits.h>
#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpus.h"

/* Each of these is about the whole process, as OpenMP's pool of threads is. */
static cpu_set_t confinement; /* empty for none */
static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

size_t threads_allowed(void)
{
    return is_forked || omp_in_parallel() ? 1 : (size_t)omp_get_max_threads();
}

void threads_confine(const cpu_set_t *set)
{
    confinement = *set;
    threads_settle();
}

void threads_settle(void)
{
    if (CPU_COUNT(&confinement) > 0)
        sched_setaffinity(0, sizeof confinement, &confinement);
}

static void rest_briefly(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

void barrier_wait(barrier *b, size_t threads)
{
    unsigned before = b->openings;
    if (++b->arrived == threads) {
        atomic_store_explicit(&b->arrived, 0, memory_order_relaxed);
        b->openings++;
        if (b->sleepers)
            syscall(SYS_futex, &b->openings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
        return;
    }
    for (unsigned spin = 0; spin < b->spins; spin++) {
        if (b->openings != before)
            return;
        rest_briefly();
    }
    b->sleepers++;
    while (b->openings == before)
        syscall(SYS_futex, &b->openings, FUTEX_WAIT_PRIVATE, before, NULL, NULL, 0);
    b->sleepers--;
}

/* The setting that is changed and put back belongs to the calling thread. */
void threads_run(size_t count, void (*work)(void *context, size_t thread), void *context)
{
    int was_dynamic = omp_get_dynamic();
    omp_set_dynamic(0);
#pragma omp parallel num_threads(count)
    {
        threads_settle();
        work(context, (size_t)omp_get_thread_num());
    }
    omp_set_dynamic(was_dynamic);
}

static void count_threads(void *count, size_t thread)
{
    if (thread == 0)
        *(size_t *)count = (size_t)omp_get_num_threads();
}

size_t threads_available(size_t wanted)
{
    size_t count = 1;
    if (omp_in_parallel()) /* the caller's other threads could use up OpenMP's limit at any time */
        return count;
    threads_run(wanted, count_threads, &count);
    return count;
}

/* A few milliseconds of spinning save a wake-up, unless the awaited thread needs this very CPU. */
unsigned threads_spins(size_t count)
{
    const char *policy = getenv("OMP_WAIT_POLICY");
    cpu_set_t allowed = confinement;
    if (CPU_COUNT(&allowed) == 0)
        cpus_allowed(&allowed);
    bool yields = policy && strcasecmp(policy, "passive") == 0;
    return yields || count > (size_t)CPU_COUNT(&allowed) ? 0 : 300000;
}
