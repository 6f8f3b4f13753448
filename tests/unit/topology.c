/* Sharing out a machine that is described in a folder: 2 sockets, each of 2 NUMA nodes, each of 2
 * caches, each of 4 cores with 2 hardware threads. As on many real ones, neighbouring numbers are
 * on different sockets. */
#include "cluster/topology.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "unit/unit.h"

enum { CORES = 32, CPUS = 2 * CORES };

/* The cores in one domain of each level. */
static const int domain_cores[CPU_LEVELS] = {16, 8, 4, 1};

static topology machine;

/* Where a CPU's core lies, from 0 to CORES. */
static int position(int cpu)
{
    return cpu % 2 * 16 + cpu % CORES / 2;
}

static cpu_set_t cores_between(int first, int end)
{
    cpu_set_t set = {0};
    for (int cpu = 0; cpu < CPUS; cpu++)
        if (position(cpu) >= first && position(cpu) < end)
            CPU_SET(cpu, &set);
    return set;
}

static void write_list(const char *folder, int cpu, const char *name, int cores)
{
    char path[160];
    snprintf(path, sizeof path, "%s/cpu%d/%s", folder, cpu, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    for (int other = 0, listed = 0; other < CPUS; other++)
        if (position(other) / cores == position(cpu) / cores)
            fprintf(file, listed++ ? ",%d" : "%d", other);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *where)
{
    (void)about, (void)kind, (void)where;
    return remove(path);
}

static int describe_machine(void **state)
{
    (void)state;
    char folder[] = "topology-XXXXXX", node[32];
    assert_non_null(mkdtemp(folder));
    for (int cpu = 0; cpu < CPUS; cpu++) {
        snprintf(node, sizeof node, "node%d/cpulist", position(cpu) / 8);
        const char *names[] = {"topology/core_siblings_list", node, "cache/index3/shared_cpu_list",
                               "topology/thread_siblings_list"};
        for (cpu_level level = 0; level < CPU_LEVELS; level++)
            write_list(folder, cpu, names[level], domain_cores[level]);
    }
    cpu_set_t all = cores_between(0, CORES);
    topology_read(&machine, folder, &all);
    return nftw(folder, remove_entry, 8, FTW_DEPTH);
}

static void assert_share(const cpu_set_t *allowed, size_t ranks, size_t own, cpu_set_t expected)
{
    cpu_set_t share = topology_share(&machine, allowed, ranks, own);
    assert_true(CPU_EQUAL(&share, &expected));
}

TEST(unbound_ranks_get_even_runs_of_whole_neighbouring_cores)
{
    cpu_set_t allowed[CORES];
    for (int ranks = 1; ranks <= CORES; ranks++) {
        allowed[ranks - 1] = cores_between(0, CORES);
        for (int own = 0; own < ranks; own++)
            assert_share(allowed, ranks, own,
                         cores_between(CORES * own / ranks, CORES * (own + 1) / ranks));
    }
}

TEST(ranks_that_are_bound_to_sockets_in_turn_divide_their_own)
{
    cpu_set_t allowed[5];
    for (int rank = 0; rank < 5; rank++)
        allowed[rank] = cores_between(rank % 2 * 16, rank % 2 * 16 + 16);
    const int firsts[] = {0, 16, 5, 24, 10}, ends[] = {5, 24, 10, 32, 16};
    for (size_t own = 0; own < 5; own++)
        assert_share(allowed, 5, own, cores_between(firsts[own], ends[own]));
}

TEST(ranks_whose_cpus_overlap_in_part_share_no_core)
{
    const cpu_set_t nested[] = {cores_between(0, CORES), cores_between(0, 4)};
    assert_share(nested, 2, 0, cores_between(4, CORES));
    assert_share(nested, 2, 1, cores_between(0, 4));
    const cpu_set_t staggered[] = {cores_between(0, 4), cores_between(2, 6)};
    assert_share(staggered, 2, 0, cores_between(0, 3));
    assert_share(staggered, 2, 1, cores_between(3, 6));
}

TEST(more_ranks_than_cores_get_hardware_threads_and_then_share_them)
{
    cpu_set_t allowed[5], seen = {0};
    for (size_t rank = 0; rank < 5; rank++)
        allowed[rank] = cores_between(6, 8);
    for (size_t own = 0; own < 4; own++) {
        cpu_set_t share = topology_share(&machine, allowed, 4, own);
        assert_int_equal(CPU_COUNT(&share), 1);
        CPU_OR(&seen, &seen, &share);
        assert_share(allowed, 5, own, allowed[own]);
    }
    assert_true(CPU_EQUAL(&seen, allowed));
}

TEST(a_team_fills_the_cache_the_node_and_the_socket_that_it_starts_on)
{
    for (int home = 0; home < CPUS; home++) {
        seating s = {.share = cores_between(0, CORES)};
        topology_seat(&machine, &s, home);
        assert_int_equal(s.seats, CORES);
        for (int cpu = 0; cpu < CPUS; cpu++)
            for (const int *cores = domain_cores; cores < domain_cores + CPU_LEVELS; cores++)
                assert_int_equal(s.seat_of[cpu] < *cores,
                                 position(cpu) / *cores == position(home) / *cores);
    }
}

TEST(where_nothing_is_known_every_cpu_is_a_core)
{
    static topology unknown;
    cpu_set_t all = cores_between(0, CORES);
    topology_read(&unknown, "no such folder", &all);
    assert_int_equal(topology_count_cores(&unknown, &all), CPUS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unbound_ranks_get_even_runs_of_whole_neighbouring_cores),
        cmocka_unit_test(ranks_that_are_bound_to_sockets_in_turn_divide_their_own),
        cmocka_unit_test(ranks_whose_cpus_overlap_in_part_share_no_core),
        cmocka_unit_test(more_ranks_than_cores_get_hardware_threads_and_then_share_them),
        cmocka_unit_test(a_team_fills_the_cache_the_node_and_the_socket_that_it_starts_on),
        cmocka_unit_test(where_nothing_is_known_every_cpu_is_a_core),
    };
    return cmocka_run_group_tests(tests, describe_machine, NULL);
}
