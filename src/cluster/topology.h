/* Which of a node's CPUs lie close together, and how its ranks share them out. */
#pragma once

#include "base/cpus.h"
#include "base/pinning.h"

/* Each CPU's domain at each level, as cpus_domain names it. */
typedef struct {
    int16_t domains[CPU_SETSIZE][CPU_LEVELS];
} topology;

/* Reads what `folder`, which is laid out like CPU_FOLDER, says of these CPUs. */
void topology_read(topology *t, const char *folder, const cpu_set_t *cpus);

size_t topology_count_cores(const topology *t, const cpu_set_t *cpus);

/* The CPUs of rank `own`, given those that each of the node's ranks may use. Ranks that may use the
 * same cores get even runs of neighbouring ones. If those are too few they get hardware threads,
 * and if those are too few as well they share them all. */
cpu_set_t topology_share(const topology *t, const cpu_set_t *allowed, size_t ranks, size_t own);

/* Seats threads on the cores of `s->share`: the first on the CPU `home` if that is one of them,
 * and each next one on the nearest that is left. */
void topology_seat(const topology *t, seating *s, int home);
