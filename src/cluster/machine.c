/* What the job runs on. */
#include "cluster/machine.h"

#include <omp.h>
#include <stdlib.h>

#include "base/cpus.h"
#include "base/number.h"
#include "base/threads.h"

/* Collective. */
static status agree_on_kernels(machine *m, communicator *ranks, isa wanted)
{
    double runs[8] = {0};
    size_t count = 0;
    for (; kernel_tables[count]; count++)
        runs[count] = kernels_can_run(kernel_tables[count]) &&
                      (wanted == ISA_AUTO || kernel_tables[count]->isa == wanted);
    size_t mine = 0;
    while (mine < count && runs[mine] == 0)
        mine++;
    if (mine == count)
        return REFUSE("--isa %s needs instructions that %s lacks; --isa auto takes the best there "
                      "is",
                      isa_names[wanted], ranks->size > 1 ? "some rank's CPU" : "this CPU");
    TRY(communicator_least(ranks, runs, count));
    for (size_t i = 0; i < count; i++)
        if (runs[i] > 0) {
            m->kernels = kernel_tables[i];
            return STATUS_OK;
        }
    return REFUSE("no instruction set suits every rank: give them all the same --isa");
}

/* A rank, and the CPUs that it may use. */
typedef struct {
    size_t rank;
    cpu_set_t cpus;
} seat;

/* OpenMP pins the threads of every rank from the first of its places on, so ranks with the same
 * places would stack there. So would one rank's threads, if all are bound to the first. */
static void keep_apart(cpu_set_t mine, size_t index, size_t sharers)
{
    enum { BIND_TO_PRIMARY = 2 }; /* omp_proc_bind_master, which later versions rename */
    int binding = (int)omp_get_proc_bind();
    if (!binding || (sharers == 1 && binding != BIND_TO_PRIMARY))
        return;
    cpu_set_t granted;
    cpus_granted(&granted);
    /* Places that are too few give way to the mask that the rank began with, its launcher's. */
    if (cpus_count_cores(&mine) < sharers && CPU_COUNT(&granted) == omp_get_num_procs())
        mine = granted;
    cpus_keep_part(&mine, index, sharers);
    threads_confine(&mine);
}

/* `seats` are those of all the ranks on this node. */
static void share_cores(machine *m, const seat *own, const seat *seats)
{
    const cpu_set_t *mine = &own->cpus;
    cpu_set_t used, granted, common;
    CPU_ZERO(&used);
    size_t sharers = 0, earlier = 0;
    for (const seat *s = seats; s < seats + m->node_ranks; s++) {
        CPU_OR(&used, &used, &s->cpus);
        CPU_AND(&common, mine, &s->cpus);
        sharers += CPU_COUNT(&common) > 0;
        earlier += CPU_COUNT(&common) > 0 && s->rank < own->rank;
    }
    keep_apart(*mine, earlier, sharers);
    size_t quota = cpus_quota();
    m->threads = size_max(1, size_min(cpus_count_cores(mine) / size_max(1, sharers),
                                      quota / size_max(1, m->node_ranks)));
    double per_task =
        number_from_environment("SLURM_CPUS_PER_TASK", 0); /* not every site enforces it */
    if (per_task >= 1 && per_task < (double)m->threads)
        m->threads = (size_t)per_task;
    if (getenv("OMP_NUM_THREADS"))
        m->threads = cpus_default_threads();

    /* Only mpirun binds unasked. A mask that the user or the scheduler set is meant. */
    if (!getenv("OMPI_COMM_WORLD_SIZE"))
        return;
    cpus_granted(&granted);
    size_t cores = size_min(cpus_count_cores(&granted), quota), bound = cpus_count_cores(&used);
    m->cores_per_rank = cores / size_max(1, m->node_ranks);
    m->idle_cores = cores > bound && m->cores_per_rank > m->threads ? cores - bound : 0;
}

status machine_inspect(machine *m, communicator *ranks, isa wanted)
{
    *m = (machine){.node_ranks = ranks->node_size, .node_memory = cpus_memory()};
    TRY(agree_on_kernels(m, ranks, wanted));
    seat mine = {.rank = ranks->rank};
    cpus_allowed(&mine.cpus);
    pool scratch = {0};
    byte_buffer seats;
    status s = communicator_join_on_node(ranks, &scratch, &mine, sizeof mine, &seats);
    if (s == STATUS_OK)
        share_cores(m, &mine, (const seat *)(const void *)seats.bytes);
    pool_free(&scratch);
    return s;
}
