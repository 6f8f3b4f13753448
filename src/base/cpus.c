/* The CPUs and the memory that this process may use, as Linux reports them. */
#include "base/cpus.h"

#include <glob.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

/* The first or second word of a small file, if it is a positive number; otherwise infinity. */
static double read_limit(const char *folder, const char *name, int word)
{
    char path[PATH_MAX + 128], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    bool found = fscanf(file, "%31s %31s", words[0], words[1]) > word;
    fclose(file);
    double value = strtod(words[word], NULL);
    return found && value > 0 ? value : INFINITY;
}

/* fmin ignores the NaN that an absent pair of files gives. The names are cgroup v2's, then v1's. */
static double quota_in(const char *folder)
{
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

static double memory_in(const char *folder)
{
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

/* The least limit over this process's control groups and their ancestors. */
static double least_limit(double (*limit_in)(const char *folder))
{
    double least = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    char line[PATH_MAX - 32], folder[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        char *rest = line; /* id:controllers:path */
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        int root = snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", controllers);
        snprintf(folder + root, sizeof folder - (size_t)root, "%s", strsep(&rest, "\n"));
        for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + root, '/')) {
            *end = '\0';
            least = fmin(least, limit_in(folder));
        }
    }
    fclose(groups);
    return least;
}

void cpus_allowed(cpu_set_t *set)
{
    CPU_ZERO(set);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[CPU_SETSIZE], count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET(cpus[i], set);
    }
    if (CPU_COUNT(set) == 0 && sched_getaffinity(0, sizeof *set, set))
        CPU_SET(0, set);
}

static long read_status(const char *process, const char *key)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%s/status", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long value = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    fclose(file);
    return value;
}

/* The launcher binds its children within its own mask. Open MPI makes each the leader of a process
 * group, which shows the way past a script that it started in the program's place. */
void cpus_granted(cpu_set_t *set)
{
    char leader[16];
    snprintf(leader, sizeof leader, "%d", (int)getpgrp());
    pid_t launcher =
        getenv("OMPI_COMM_WORLD_SIZE") ? (pid_t)read_status(leader, "PPid:") : getppid();
    if (launcher <= 0 || sched_getaffinity(launcher, sizeof *set, set))
        cpus_allowed(set);
}

int cpus_domain(const char *folder, int cpu, cpu_level level)
{
    static const char *const lists[] = {[CPU_SOCKET] = "topology/core_siblings_list",
                                        [CPU_MEMORY] = "node[0-9]*/cpulist",
                                        [CPU_CACHE] = "cache/index3/shared_cpu_list",
                                        [CPU_CORE] = "topology/thread_siblings_list"};
    char pattern[PATH_MAX], first[16] = "";
    snprintf(pattern, sizeof pattern, "%s/cpu%d/%s", folder, cpu, lists[level]);
    glob_t found;
    FILE *file = glob(pattern, 0, NULL, &found) == 0 ? fopen(found.gl_pathv[0], "re") : NULL;
    globfree(&found);
    long domain = file && fgets(first, sizeof first, file) ? strtol(first, NULL, 10) : -1;
    if (file)
        fclose(file);
    return domain >= 0 && domain <= cpu ? (int)domain : level == CPU_CORE ? cpu : 0;
}

size_t cpus_count_cores(const cpu_set_t *set)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, set))
            CPU_SET(cpus_domain(CPU_FOLDER, cpu, CPU_CORE), &cores);
    return (size_t)CPU_COUNT(&cores);
}

size_t cpus_quota(void)
{
    double quota = least_limit(quota_in);
    return isfinite(quota) ? size_max(1, (size_t)quota) : SIZE_MAX;
}

size_t cpus_default_threads(void)
{
    if (getenv("OMP_NUM_THREADS"))
        return (size_t)omp_get_max_threads();
    cpu_set_t set;
    cpus_allowed(&set);
    return size_min(cpus_count_cores(&set), cpus_quota());
}

size_t cpus_memory(void)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmin(installed, least_limit(memory_in));
}

static double read_own_bytes(const char *key)
{
    return 1024 * (double)read_status("self", key);
}

double cpus_memory_held(void)
{
    malloc_trim(0); /* what was freed will be used again, and must not count twice */
    return read_own_bytes("VmRSS:");
}

double cpus_memory_peak(void)
{
    return read_own_bytes("VmHWM:");
}
