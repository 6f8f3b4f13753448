/* Threads that work together: starting them, and waiting for each other. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/memory.h"
#include "base/pinning.h"

/* Where one set of threads meets. Unlike OpenMP's barrier, it holds up no thread outside the set.
 * Zeroed but for `spins`, it is ready. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_uint arrived;
    _Alignas(CACHE_LINE) atomic_uint openings;
    atomic_uint sleepers;
    unsigned spins; /* looks at `openings` before a waiting thread sleeps */
} barrier;

void barrier_wait(barrier *b, size_t threads);

/* One thread of a set. A thread that works alone needs no barrier. */
typedef struct {
    size_t index, count;
    barrier *barrier;
} member;

#define MEMBER_ALONE ((member){0, 1, NULL})

/* Returns once every member of the set has called it. */
static inline void member_wait(member me)
{
    if (me.count > 1)
        barrier_wait(me.barrier, me.count);
}

/* The threads that a call of the library may use: one inside a parallel region, and one in a forked
 * child, where OpenMP would wait for ever for its parent's threads. */
size_t threads_allowed(void);

/* From now on the calling thread keeps to the seating's share, and the threads of its threads_run
 * to their seats. Between those calls it is not pinned, so a thread that it starts is not either.
 */
void threads_seat(seating *s);

/* Gives the calling thread and its OpenMP threads back the CPUs that they had before that. */
void threads_unseat(void);

/* How many of `wanted` threads OpenMP gives this caller. Inside a parallel region, one. */
size_t threads_available(size_t wanted);

/* Calls `work` on `count` threads at once, where `count` came from threads_available. Thread 0 is
 * the caller. */
void threads_run(size_t count, void (*work)(void *context, size_t thread), void *context);

/* A good `spins` for the barriers of this many threads. */
unsigned threads_spins(size_t count);
