/* Ordering a node's cores by where they lie, and sharing them out. */
#include "cluster/topology.h"

#include <stdlib.h>

#include "base/sizes.h"

void topology_read(topology *t, const char *folder, const cpu_set_t *cpus)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        for (cpu_level level = 0; level < CPU_LEVELS; level++)
            t->domains[cpu][level] =
                (int16_t)(CPU_ISSET(cpu, cpus) ? cpus_domain(folder, cpu, level) : cpu);
}

/* Some CPUs, in an order that keeps every domain together. */
typedef struct {
    size_t count, core_count;
    int cpus[CPU_SETSIZE];
    size_t cores[CPU_SETSIZE]; /* which of the lineup's cores each is on */
} lineup;

static int lower_first(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* At every level, the domain that holds `home` comes first. */
static void line_up(lineup *l, const topology *t, const cpu_set_t *cpus, int home)
{
    uint64_t keys[CPU_SETSIZE];
    l->count = l->core_count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        uint64_t key = 0;
        for (cpu_level level = 0; level < CPU_LEVELS; level++)
            key = key * CPU_SETSIZE +
                  (t->domains[cpu][level] - t->domains[home][level] + CPU_SETSIZE) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, cpus))
            keys[l->count++] = key * CPU_SETSIZE + cpu;
    }
    qsort(keys, l->count, sizeof *keys, lower_first);
    for (size_t i = 0; i < l->count; i++) {
        l->core_count += i == 0 || keys[i] / CPU_SETSIZE != keys[i - 1] / CPU_SETSIZE;
        l->cpus[i] = (int)(keys[i] % CPU_SETSIZE);
        l->cores[i] = l->core_count - 1;
    }
}

size_t topology_count_cores(const topology *t, const cpu_set_t *cpus)
{
    lineup l;
    line_up(&l, t, cpus, 0);
    return l.core_count;
}

/* Ranks that may use the very same CPUs. */
typedef struct {
    const cpu_set_t *allowed;
    size_t ranks, taken; /* `taken` counts the CPUs dealt to it so far */
} party;

/* The party with these CPUs, which is added if it is new. */
static party *find_party(party *parties, size_t *count, const cpu_set_t *allowed)
{
    for (party *p = parties; p < parties + *count; p++)
        if (CPU_EQUAL(p->allowed, allowed))
            return p;
    parties[*count] = (party){.allowed = allowed};
    return &parties[(*count)++];
}

/* Of the parties that may use a CPU, the one with the fewest so far for each of its ranks. */
static party *neediest(party *parties, size_t count, int cpu, size_t *claims)
{
    party *best = NULL;
    for (party *p = parties; p < parties + count; p++) {
        if (!CPU_ISSET(cpu, p->allowed))
            continue;
        ++*claims;
        if (!best || p->taken * best->ranks < best->taken * p->ranks)
            best = p;
    }
    return best;
}

/* The CPUs that fall to `own`. Those that only one party may use are dealt first, and a core's
 * hardware threads stay together where they can. */
static cpu_set_t deal(const topology *t, party *parties, size_t count, const party *own)
{
    cpu_set_t all = {0}, won = {0};
    for (size_t i = 0; i < count; i++)
        CPU_OR(&all, &all, parties[i].allowed);
    lineup l;
    line_up(&l, t, &all, 0);
    party *last = NULL;
    for (int contested = 0; contested <= 1; contested++)
        for (size_t i = 0; i < l.count; i++) {
            size_t claims = 0;
            party *taker = neediest(parties, count, l.cpus[i], &claims);
            if (!taker || (claims > 1) != contested)
                continue;
            bool goes_on = last && i > 0 && l.cores[i] == l.cores[i - 1];
            last = goes_on && CPU_ISSET(l.cpus[i], last->allowed) ? last : taker;
            last->taken++;
            if (last == own)
                CPU_SET(l.cpus[i], &won);
        }
    return won;
}

cpu_set_t topology_share(const topology *t, const cpu_set_t *allowed, size_t ranks, size_t own)
{
    party parties[CPU_SETSIZE];
    size_t count = 0, place = 0;
    if (ranks > CPU_SETSIZE)
        return allowed[own];
    for (size_t rank = 0; rank < ranks; rank++) {
        party *p = find_party(parties, &count, &allowed[rank]);
        place = rank == own ? p->ranks : place;
        p->ranks++;
    }
    const party *mine = find_party(parties, &count, &allowed[own]);
    size_t sharers = size_max(mine->ranks, 1);
    cpu_set_t share = deal(t, parties, count, mine);
    lineup l;
    line_up(&l, t, &share, 0);
    if (l.count < sharers)
        return allowed[own];
    bool by_cores = l.core_count >= sharers;
    range kept = range_part(by_cores ? l.core_count : l.count, 1, place, sharers);
    for (size_t i = 0; i < l.count; i++) {
        size_t at = by_cores ? l.cores[i] : i;
        if (at < kept.begin || at >= kept.end)
            CPU_CLR(l.cpus[i], &share);
    }
    return share;
}

void topology_seat(const topology *t, seating *s, int home)
{
    lineup l;
    line_up(&l, t, &s->share, home >= 0 && CPU_ISSET(home, &s->share) ? home : 0);
    s->seats = l.core_count;
    for (size_t i = 0; i < l.count; i++)
        s->seat_of[l.cpus[i]] = (int16_t)l.cores[i];
}
