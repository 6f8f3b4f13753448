/* What the job runs on: threads for this rank, memory on its node, and kernels for all ranks. */
#pragma once

#include "cluster/communicator.h"
#include "kernels/kernels.h"

typedef struct {
    const kernels *kernels; /* the best that every rank can run */
    size_t threads;         /* this rank's share of the cores that it may use */
    size_t node_ranks, node_memory;
    size_t idle_cores;     /* granted on this node, and left unused by the launcher's binding */
    size_t cores_per_rank; /* if the granted cores were shared out evenly */
} machine;

/* Collective. Refuses an instruction set that some rank lacks. If OpenMP would pin several ranks to
 * the same cores, gives each its own. */
status machine_inspect(machine *m, communicator *ranks, isa wanted);
