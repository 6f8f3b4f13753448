/* What the job runs on. */
#include "cluster/machine.h"

#include <stdlib.h>

#include "base/cpus.h"
#include "base/number.h"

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

/* `masks` are those of all the ranks on this node. */
static void share_cores(machine *m, const cpu_set_t *mine, const cpu_set_t *masks)
{
    cpu_set_t used, granted, common;
    CPU_ZERO(&used);
    size_t sharers = 0;
    for (size_t i = 0; i < m->node_ranks; i++) {
        CPU_OR(&used, &used, &masks[i]);
        CPU_AND(&common, mine, &masks[i]);
        sharers += CPU_COUNT(&common) > 0;
    }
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
    cpu_set_t mine;
    cpus_allowed(&mine);
    pool scratch = {0};
    byte_buffer masks;
    status s = communicator_join_on_node(ranks, &scratch, &mine, sizeof mine, &masks);
    if (s == STATUS_OK)
        share_cores(m, &mine, (const cpu_set_t *)(const void *)masks.bytes);
    pool_free(&scratch);
    return s;
}
