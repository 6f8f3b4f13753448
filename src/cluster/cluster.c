/* The ranks of a job, and every MPI call. */
#include "cluster/cluster.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"

/* Elements in one call. Gradients add up over twice as fast in pieces that stay in cache. */
enum { PIECE = 131072 };
static const double CHECK_IN_SECONDS = 0.05;

static struct {
    bool started;
    int rank, size;
    MPI_Comm node;
    status failure; /* once agreed, it stands */
    stop_reason stop;
    double last_round;
} job = {.size = 1};

static long variable(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static status refuse_separate_jobs(long tasks)
{
    job.rank =
        (int)variable("OMPI_COMM_WORLD_RANK", variable("PMI_RANK", variable("SLURM_PROCID", 0)));
    if (job.rank != 0)
        sleep(1); /* the first exit may end the job before the lead has spoken */
    return REFUSE("the launcher started %ld tasks that MPI cannot connect, so each would train "
                  "alone as rank 0 of 1: use the mpirun of the MPI that ffnn was built with, or "
                  "srun --mpi=pmix",
                  tasks);
}

/* How many processes the launcher started, or 0 if only MPI can tell. */
static long count_tasks(bool pmix)
{
    long tasks = variable("SLURM_STEP_NUM_TASKS", pmix ? 0 : 1);
    tasks = variable("PMI_SIZE", tasks);
    if (getenv("SLURM_PTY_PORT")) /* a shell from srun --pty, in which the user types a command */
        tasks = 1;
    return variable("OMPI_COMM_WORLD_SIZE", tasks);
}

status cluster_start(void)
{
    bool pmix = getenv("PMIX_RANK");
    long tasks = count_tasks(pmix);
    if (tasks == 1)
        return STATUS_OK;
    if (!pmix && !getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMI_SIZE"))
        return refuse_separate_jobs(tasks);
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    job.started = true;
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &job.node);
    if (job.size == 1 && tasks > 1)
        return refuse_separate_jobs(tasks);
    if (provided < MPI_THREAD_FUNNELED)
        return FAIL("this MPI library does not allow threads (MPI_THREAD_FUNNELED)");
    return STATUS_OK;
}

void cluster_stop(void)
{
    if (!job.started)
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&job.node);
    MPI_Finalize();
}

size_t cluster_rank(void)
{
    return (size_t)job.rank;
}

size_t cluster_size(void)
{
    return (size_t)job.size;
}

stop_reason cluster_stop_reason(void)
{
    return job.stop;
}

/* A long wait sleeps, and leaves its core to the rank that it waits for. */
static void wait_for(MPI_Request *request)
{
    double start = clock_seconds();
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        if (clock_seconds() - start > 1e-3)
            nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

/* One rank's status and message, for all. */
static status share_status(int rank, status mine)
{
    struct {
        status code;
        char message[STATUS_MESSAGE_SIZE];
    } shared = {mine, ""};
    snprintf(shared.message, sizeof shared.message, "%s", status_message());
    if (job.size > 1)
        MPI_Bcast(&shared, sizeof shared, MPI_BYTE, rank, MPI_COMM_WORLD);
    status_set_message("%s", shared.message);
    return shared.code;
}

/* One exchange among all ranks. Returns whether any is still at work. */
static bool exchange_round(status mine, bool working)
{
    /* The greatest of each wins: a real failure before a pause, then the lowest rank. */
    enum { FAILURE, STOP, WORKING, FIELDS };
    int urgency = mine == STATUS_OK ? 0 : (mine == STATUS_PAUSED ? 1 : 2) * job.size - job.rank;
    int fields[FIELDS] = {urgency, (int)stop_requested(), working};
    if (job.size > 1) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, fields, FIELDS, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
        wait_for(&request);
    }
    if (job.size == 1)
        job.failure = mine;
    else if (fields[FAILURE])
        job.failure = share_status((2 * job.size - fields[FAILURE]) % job.size, mine);
    if (job.stop == STOP_NONE)
        job.stop = (stop_reason)fields[STOP];
    job.last_round = clock_seconds();
    return fields[WORKING];
}

status cluster_agree(status mine)
{
    while (!job.failure && exchange_round(mine, false))
        continue;
    return job.failure;
}

status cluster_finish(status mine)
{
    return job.size == 1 ? mine : cluster_agree(mine);
}

status cluster_check_in(void)
{
    if (!job.failure && clock_seconds() - job.last_round > CHECK_IN_SECONDS)
        exchange_round(STATUS_OK, true);
    return job.failure;
}

static void reduce(void *values, size_t count, size_t size, MPI_Datatype type, MPI_Op operation)
{
    for (size_t at = 0; job.size > 1 && at < count; at += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + at * size, (int)size_min(PIECE, count - at),
                      type, operation, MPI_COMM_WORLD);
}

void cluster_sum_gradient(float *values, size_t count)
{
    reduce(values, count, sizeof *values, MPI_FLOAT, MPI_SUM);
}

static status agree_and_reduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation)
{
    TRY(cluster_agree(STATUS_OK));
    reduce(values, count, sizeof(uint64_t), type, operation);
    return STATUS_OK;
}

status cluster_sum(double *values, size_t count)
{
    return agree_and_reduce(values, count, MPI_DOUBLE, MPI_SUM);
}

status cluster_least(double *values, size_t count)
{
    return agree_and_reduce(values, count, MPI_DOUBLE, MPI_MIN);
}

status cluster_greatest(double *values, size_t count)
{
    return agree_and_reduce(values, count, MPI_DOUBLE, MPI_MAX);
}

status cluster_sum_words(uint64_t *values, size_t count)
{
    return agree_and_reduce(values, count, MPI_UINT64_T, MPI_SUM);
}

static void broadcast_from(int rank, char *bytes, size_t size)
{
    for (size_t at = 0; job.size > 1 && at < size; at += INT_MAX)
        MPI_Bcast(bytes + at, (int)size_min(INT_MAX, size - at), MPI_BYTE, rank, MPI_COMM_WORLD);
}

status cluster_broadcast(void *bytes, size_t size)
{
    TRY(cluster_agree(STATUS_OK));
    broadcast_from(0, bytes, size);
    return STATUS_OK;
}

status cluster_join(pool *memory, const void *mine, size_t size, file_image *all)
{
    uint64_t *sizes = NULL;
    TRY(ALLOCATE(memory, sizes, cluster_size()));
    sizes[job.rank] = size;
    TRY(cluster_sum_words(sizes, cluster_size()));
    all->size = 0;
    for (int rank = 0; rank < job.size; rank++)
        all->size += sizes[rank];
    TRY(cluster_agree(ALLOCATE(memory, all->bytes, all->size + 1)));
    char *at = all->bytes;
    for (int rank = 0; rank < job.size; at += sizes[rank++]) {
        if (rank == job.rank && size)
            memcpy(at, mine, size);
        broadcast_from(rank, at, sizes[rank]);
    }
    return STATUS_OK;
}

status cluster_join_on_node(pool *memory, const void *mine, size_t size, file_image *all)
{
    int ranks = 1;
    if (job.size > 1)
        MPI_Comm_size(job.node, &ranks);
    all->size = (size_t)ranks * size;
    TRY(cluster_agree(ALLOCATE(memory, all->bytes, all->size)));
    if (job.size > 1)
        MPI_Allgather(mine, (int)size, MPI_BYTE, all->bytes, (int)size, MPI_BYTE, job.node);
    else
        memcpy(all->bytes, mine, size);
    return STATUS_OK;
}

status cluster_read_file(pool *memory, const char *path, file_image *image)
{
    *image = (file_image){0};
    status s = cluster_leads() ? file_read(memory, path, image) : STATUS_OK;
    TRY(cluster_broadcast(&image->size, sizeof image->size));
    TRY(share_status(0, s));
    if (!cluster_leads())
        TRY(ALLOCATE(memory, image->bytes, image->size + 1));
    return cluster_broadcast(image->bytes, image->size);
}

status cluster_file_exists(const char *path, bool *exists)
{
    *exists = cluster_leads() && file_exists(path);
    return cluster_broadcast(exists, sizeof *exists);
}
