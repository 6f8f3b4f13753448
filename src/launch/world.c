/* Every MPI call. */
#include "launch/world.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "launch/launcher.h"

/* The ranks of MPI_COMM_WORLD that share this one's node. Like that, it is global to the process.
 */
static MPI_Comm node;

static void reduce(void *values, size_t count, value_type type, reduction how)
{
    const MPI_Datatype types[] = {
        [VALUE_FLOAT] = MPI_FLOAT, [VALUE_DOUBLE] = MPI_DOUBLE, [VALUE_WORD] = MPI_UINT64_T};
    const MPI_Op operations[] = {
        [REDUCE_SUM] = MPI_SUM, [REDUCE_LEAST] = MPI_MIN, [REDUCE_GREATEST] = MPI_MAX};
    size_t size = type == VALUE_FLOAT ? sizeof(float) : sizeof(double);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t most = message_values((size_t)ranks);
    for (size_t at = 0; at < count; at += most)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + at * size, (int)size_min(most, count - at),
                      types[type], operations[how], MPI_COMM_WORLD);
}

static void poll_greatest(int *values, int count)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    double start = clock_seconds();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        if (clock_seconds() - start > 1e-3)
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void broadcast(size_t from, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += INT_MAX)
        MPI_Bcast((char *)bytes + at, (int)size_min(INT_MAX, size - at), MPI_BYTE, (int)from,
                  MPI_COMM_WORLD);
}

static void join(const void *mine, size_t size, const int *counts, const int *starts,
                 bool only_on_lead, void *all)
{
    int rank = 0;
    MPI_Datatype item;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Type_contiguous((int)size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    if (only_on_lead)
        MPI_Gatherv(mine, counts[rank], item, all, counts, starts, item, 0, MPI_COMM_WORLD);
    else
        MPI_Allgatherv(mine, counts[rank], item, all, counts, starts, item, MPI_COMM_WORLD);
    MPI_Type_free(&item);
}

static void join_on_node(const void *mine, size_t size, void *all)
{
    MPI_Allgather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, node);
}

static const transport mpi = {reduce, poll_greatest, broadcast, join, join_on_node};

/* Refuses to be one of several tasks that MPI does not connect. */
static status check_is_alone(communicator *world, const launch *l)
{
    if (l->tasks <= 1 && l->rank == 0)
        return STATUS_OK;
    char tasks[32] = "several";
    if (l->tasks > 1) { /* then the first task knows it too, and speaks for all */
        snprintf(tasks, sizeof tasks, "%zu", l->tasks);
        world->rank = l->rank != 0;
    }
    if (world->rank != 0)
        sleep(1); /* the first exit may end the job before the lead has spoken */
    return REFUSE("the launcher started %s tasks (%s) that MPI cannot connect, so each would train "
                  "alone as rank 0 of 1: use the mpirun of the MPI that ffnn was built with, or "
                  "srun --mpi=pmix",
                  tasks, l->evidence);
}

status world_start(communicator *world)
{
    *world = communicator_alone((stop_source){0});
    launch started = launcher_recognise();
    if (!started.needs_mpi)
        return check_is_alone(world, &started);
    int provided = 0, rank = 0, size = 0, node_size = 0;
    /* Open MPI does not see another job's ranks, and would spin on the core that they need. */
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    if (size > 1)
        *world = (communicator){(size_t)rank, (size_t)size, (size_t)node_size, .transport = &mpi};
    else
        TRY(check_is_alone(world, &started));
    if (provided < MPI_THREAD_FUNNELED)
        return FAIL("this MPI library does not allow threads (MPI_THREAD_FUNNELED)");
    return STATUS_OK;
}

void world_stop(void)
{
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (!is_started)
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&node);
    MPI_Finalize();
}
