/* What the job runs on: threads for this rank, memory on its node, and kernels for all ranks. */
#pragma once

#include "base/pinning.h"
#include "cluster/communicator.h"
#include "kernels/kernels.h"

typedef struct {
    const kernels *kernels; /* the best that every rank can run */
    size_t threads;         /* this rank's share of the cores that it may use */
    size_t node_ranks, node_memory;
    size_t cpus;            /* in that share, hardware threads included */
    size_t idle_cores;      /* granted on this node, and left unused by the ranks' binding */
    size_t cores_per_rank;  /* if the granted cores were shared out evenly */
    bool is_under_open_mpi; /* whose mpirun binds unasked */
    seating *seating; /* NULL if the calling thread was seated before; a copy does not own it */
} machine;

/* Collective. Refuses an instruction set that some rank lacks. Gives each rank cores of its own,
 * and seats the calling thread's teams on them until machine_leave. */
status machine_inspect(machine *m, communicator *ranks, isa wanted);

/* Gives the threads back the CPUs that they had. Call it on the same thread, even after a failure.
 */
void machine_leave(machine *m);
