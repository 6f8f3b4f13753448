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
#include "base/sizes.h"

/* A thread whose CPU another job is waiting for spins only about as long as a wake-up takes. */
enum { CROWDED_SPINS = 1000 };

/* One flag serves the whole process, as OpenMP's pool of threads does. */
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
        if (spin == CROWDED_SPINS && pinning_is_crowded())
            break;
        rest_briefly();
    }
    b->sleepers++;
    while (b->openings == before)
        syscall(SYS_futex, &b->openings, FUTEX_WAIT_PRIVATE, before, NULL, NULL, 0);
    b->sleepers--;
}

/* OpenMP may give fewer threads unless its dynamic teams are off. That setting belongs to the
 * calling thread, so no other thread sees it change. */
static void run_team(size_t count, void (*work)(void *context, size_t thread), void *context)
{
    int was_dynamic = omp_get_dynamic();
    omp_set_dynamic(0);
#pragma omp parallel num_threads(count)
    work(context, (size_t)omp_get_thread_num());
    omp_set_dynamic(was_dynamic);
}

typedef struct {
    seating *seating;
    void (*work)(void *context, size_t thread);
    void *context;
} seated_work;

static void work_seated(void *context, size_t thread)
{
    const seated_work *w = context;
    pinning_sit(w->seating, thread, (size_t)omp_get_num_threads());
    w->work(w->context, thread);
    if (thread == 0)
        pinning_sit(w->seating, 0, 1);
    else
        pinning_forget();
}

void threads_run(size_t count, void (*work)(void *context, size_t thread), void *context)
{
    seating *s = pinning_seating();
    if (!s || omp_in_parallel()) { /* a thread of a team keeps its seat */
        pinning_review();
        run_team(count, work, context);
        return;
    }
    s->largest_team = size_max(s->largest_team, count);
    run_team(count, work_seated, &(seated_work){s, work, context});
}

void threads_seat(seating *s)
{
    pinning_sit(s, 0, 1);
}

typedef struct {
    const seating *seating;
    cpu_set_t callers;
} leaving;

static void leave_seat(void *context, size_t thread)
{
    const leaving *l = context;
    cpu_set_t original = thread ? pinning_original(l->seating, &l->callers) : l->callers;
    pinning_restore(&original);
}

void threads_unseat(void)
{
    const seating *s = pinning_seating();
    run_team(size_max(1, s->largest_team), leave_seat, &(leaving){s, pinning_original(s, NULL)});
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
    const seating *s = pinning_seating();
    cpu_set_t allowed;
    if (s)
        allowed = s->share;
    else
        cpus_allowed(&allowed);
    bool yields = policy && strcasecmp(policy, "passive") == 0;
    return yields || count > (size_t)CPU_COUNT(&allowed) ? 0 : 300000;
}
