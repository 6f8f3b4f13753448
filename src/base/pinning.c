/* Moving threads to their cores, and off them when another job is there. */
#include "base/pinning.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

/* A thread is crowded if it spent this share of a spell waiting for its CPU. A spell is the least
 * time, running or waiting, that is worth judging by. */
static const double CROWDED_SHARE = 0.25, SPELL_SECONDS = 0.03;
static const double LEAST_ROAMING_SECONDS = 1, MOST_ROAMING_SECONDS = 64;

/* What a thread knows of its own place. Affinity belongs to a thread, so each has one of these. */
typedef struct {
    seating *seating;
    size_t thread, team;
    bool has_original;
    cpu_set_t original, current;
    double looked_at, ran, waited; /* the last two as of the spell's start */
    bool is_crowded;
    bool is_blind; /* the kernel does not tell its times */
} sitter;

static _Thread_local sitter self;

/* The seconds that this thread has spent on a CPU, and in the queue for one. */
static bool read_times(double *ran, double *waited)
{
    char line[96] = "", *rest = line;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return false;
    bool found = fgets(line, sizeof line, file);
    fclose(file);
    *ran = 1e-9 * (double)strtoull(rest, &rest, 10);
    *waited = 1e-9 * (double)strtoull(rest, &rest, 10);
    return found && strtoull(rest, NULL, 10) > 0; /* its turns, if the kernel counts at all */
}

/* Threads that are crowded again as soon as they sit down stay away twice as long. */
static void start_roaming(seating *s, double now)
{
    double seconds = s->roaming_seconds, seated = now - s->roams_until;
    if (seated > 0)
        s->roaming_seconds = seconds =
            seated < seconds ? fmin(2 * seconds, MOST_ROAMING_SECONDS) : LEAST_ROAMING_SECONDS;
    s->roams_until = now + seconds;
}

static void watch(double now)
{
    double ran = 0, waited = 0;
    if (now - self.looked_at < SPELL_SECONDS)
        return;
    self.looked_at = now;
    self.is_blind = !read_times(&ran, &waited);
    double spell = ran - self.ran + waited - self.waited;
    if (self.is_blind || spell < SPELL_SECONDS)
        return;
    self.is_crowded = waited - self.waited > CROWDED_SHARE * spell;
    self.ran = ran;
    self.waited = waited;
    if (self.is_crowded)
        start_roaming(self.seating, now);
}

/* A thread that could not notice another job on its core is not pinned to one. */
static cpu_set_t cpus_due(const seating *s, double now)
{
    if (!s->never_roams && now < s->roams_until)
        return s->roaming;
    cpu_set_t due = s->share;
    if (self.team == 1 || self.team > s->seats || (self.is_blind && !s->never_roams))
        return due;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if ((size_t)s->seat_of[cpu] != self.thread)
            CPU_CLR(cpu, &due);
    return due;
}

/* If the kernel refuses, the thread only runs where it did. */
static void move_to(const cpu_set_t *cpus)
{
    if (!CPU_EQUAL(cpus, &self.current) && sched_setaffinity(0, sizeof *cpus, cpus) == 0)
        self.current = *cpus;
}

void pinning_review(void)
{
    if (!self.seating)
        return;
    if (!self.has_original && sched_getaffinity(0, sizeof self.original, &self.original))
        return;
    if (!self.has_original)
        self.current = self.original;
    self.has_original = true;
    double now = clock_seconds();
    watch(now);
    cpu_set_t due = cpus_due(self.seating, now);
    move_to(&due);
}

seating *pinning_seating(void)
{
    return self.seating;
}

void pinning_sit(seating *s, size_t thread, size_t team)
{
    self.seating = s;
    self.thread = thread;
    self.team = team;
    pinning_review();
}

void pinning_forget(void)
{
    self.seating = NULL;
}

bool pinning_is_crowded(void)
{
    return self.is_crowded;
}

bool pinning_team_is_crowded(void)
{
    return self.seating && clock_seconds() < self.seating->roams_until;
}

cpu_set_t pinning_original(const seating *s, const cpu_set_t *caller)
{
    cpu_set_t original = self.original;
    if (!self.has_original)
        sched_getaffinity(0, sizeof original, &original);
    return caller && CPU_EQUAL(&original, &s->share) ? *caller : original;
}

void pinning_restore(const cpu_set_t *original)
{
    if (CPU_COUNT(original) > 0)
        move_to(original);
    self = (sitter){0};
}
