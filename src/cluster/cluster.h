/* The ranks of a job, and every MPI call. With no launcher MPI is never started.
 *
 * No rank can be left waiting for one that failed. Each collective that returns a status begins
 * with cluster_agree, so a rank that fails just returns to `main`, whose cluster_finish meets
 * whichever collective the others reach next. All then return the same status and message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cluster/stop.h"
#include "store/file.h"

/* Refuses a launch that would make separate one-rank jobs. */
status cluster_start(void);

/* Collective. The job's status, the same on every rank. */
status cluster_finish(status mine);

/* Collective. Call after the lead has printed all it has to, as one rank's exit ends the job. */
void cluster_stop(void);

size_t cluster_rank(void);
size_t cluster_size(void);

/* The lead, rank 0, reads the settings, writes the files and does the talking. */
static inline bool cluster_leads(void)
{
    return cluster_rank() == 0;
}

/* Collective. Waits for every rank, and returns the failure of the lowest that failed. */
status cluster_agree(status mine);

/* For a rank at long work of its own that ends in a collective: call it often. Now and then it
 * exchanges failures and requests to stop with the others, whether they work or wait. */
status cluster_check_in(void);

/* What some rank had been asked to stop for, as of the last agreement or check-in. */
stop_reason cluster_stop_reason(void);

/* Collective, in place. */
status cluster_sum(double *values, size_t count);
status cluster_least(double *values, size_t count);
status cluster_greatest(double *values, size_t count);
status cluster_sum_words(uint64_t *values, size_t count);
status cluster_broadcast(void *bytes, size_t size);

/* Collective. Every rank's bytes, joined in rank order. */
status cluster_join(pool *memory, const void *mine, size_t size, file_image *all);

/* Collective. The same for the ranks on this node, who each give `size` bytes. */
status cluster_join_on_node(pool *memory, const void *mine, size_t size, file_image *all);

/* Collective. The lead reads a file for everyone. Failing to read it does not end the job. */
status cluster_read_file(pool *memory, const char *path, file_image *image);

/* Collective. The lead's answer. */
status cluster_file_exists(const char *path, bool *exists);

/* Collective, with no agreement first: the one exchange in a training step. */
void cluster_sum_gradient(float *values, size_t count);
