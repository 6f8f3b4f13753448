/* The CPUs and the memory that this process may use. */
#pragma once

#include <sched.h>
#include <stddef.h>

/* The affinity mask, or the union of OpenMP's places when it has pinned the main thread. */
void cpus_allowed(cpu_set_t *set);

/* The CPUs that a launcher could have given this process: the launcher's own. */
void cpus_granted(cpu_set_t *set);

#define CPU_FOLDER "/sys/devices/system/cpu"

/* What CPUs can have in common, from the widest down. */
typedef enum { CPU_SOCKET, CPU_MEMORY, CPU_CACHE, CPU_CORE, CPU_LEVELS } cpu_level;

/* Names a CPU's socket, NUMA node, last cache or core by the first CPU in it, as `folder` has it.
 * Where that does not say, each CPU is a core, and all have the rest in common. */
int cpus_domain(const char *folder, int cpu, cpu_level level);

/* Cores in the set. A core's second hardware thread adds nothing to dense products. */
size_t cpus_count_cores(const cpu_set_t *set);

/* The control group's CPU quota in whole CPUs, or SIZE_MAX. OpenMP does not see it. */
size_t cpus_quota(void);

/* Threads for a process that shares its CPUs with no other. OMP_NUM_THREADS is obeyed. */
size_t cpus_default_threads(void);

/* Bytes of memory on this node, or the control group's limit if that is less. */
size_t cpus_memory(void);

/* Bytes of it that this process holds now, and the most that it has held. */
double cpus_memory_held(void);
double cpus_memory_peak(void);
