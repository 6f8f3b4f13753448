/* Keeping each thread on a core of its own, its "seat", for as long as no other job wants that
 * core.
 *
 * Jobs on an unmanaged machine know nothing of each other, and may choose the same cores. So each
 * thread watches how long it waits for its CPU. If one waits much, it is "crowded". All then "roam"
 * unpinned for a while, and the kernel sorts the jobs out. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a rank's threads go. */
typedef struct {
    cpu_set_t share;              /* the rank's own CPUs */
    cpu_set_t roaming;            /* the CPUs that its threads may use while they are crowded */
    size_t seats;                 /* the share's cores; a team of more threads is not pinned */
    int16_t seat_of[CPU_SETSIZE]; /* for each CPU of the share, the thread that has its core */
    bool never_roams;

    _Atomic double roams_until, roaming_seconds;
    size_t largest_team;
} seating;

/* The calling thread's seating, or NULL. */
seating *pinning_seating(void);

/* Gives the calling thread a seating, and moves it to a seat as one of `team`, or for a team of one
 * into the share. Under a NULL seating it stays where it is. */
void pinning_sit(seating *s, size_t thread, size_t team);

/* The calling thread forgets its seating, and stays where it is. */
void pinning_forget(void);

/* For a thread at long work: looks at whether it is crowded, and moves it as need be. */
void pinning_review(void);

/* Whether the calling thread has lately had to wait for its CPU. */
bool pinning_is_crowded(void);

/* Whether any thread of the calling thread's seating is crowded, which would hold up a team. */
bool pinning_team_is_crowded(void);

/* The CPUs that the calling thread had before its first move, or `caller`'s if it was started with
 * those of `s`. */
cpu_set_t pinning_original(const seating *s, const cpu_set_t *caller);

/* Moves the calling thread to those CPUs, and forgets its seating and its times. */
void pinning_restore(const cpu_set_t *original);
