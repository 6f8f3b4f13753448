/* The ranks that work on something together: all those of a job, or one alone.
 *
 * No rank can be left waiting for one that failed. Each collective that returns a status begins
 * with communicator_agree. So a rank that fails just returns, up to a communicator_finish, which
 * meets whichever collective the others reach next. All then have the same status and message. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

typedef enum { STOP_NONE, STOP_DEADLINE, STOP_SIGNAL } stop_reason;

/* How a rank learns that it should stop. It is asked at every step, so it must be quick. */
typedef struct {
    stop_reason (*requested)(void *context); /* or NULL, for never */
    void *context;
} stop_source;

typedef enum { VALUE_FLOAT, VALUE_DOUBLE, VALUE_WORD } value_type;
typedef enum { REDUCE_SUM, REDUCE_LEAST, REDUCE_GREATEST } reduction;

/* The values in one message of a reduction. MPI gives each rank a part of a message to add up,
 * which is over twice as fast if it stays in cache. Smaller parts would only repeat the latency. */
static inline size_t message_values(size_t ranks)
{
    enum { PART = 65536, MOST_PARTS = 4096 };
    return PART * (ranks < MOST_PARTS ? ranks : MOST_PARTS);
}

/* How several ranks exchange values. launch/world.c provides it with MPI. */
typedef struct {
    void (*reduce)(void *values, size_t count, value_type type, reduction how);
    /* The greatest of each value. It may be a long wait, in which it leaves the CPU to others. */
    void (*poll)(int *values, int count);
    void (*broadcast)(size_t from, void *bytes, size_t size);
    /* `counts` and `starts` have one entry for each rank, in items of `size` bytes. */
    void (*join)(const void *mine, size_t size, const int *counts, const int *starts,
                 bool only_on_lead, void *all);
    void (*join_on_node)(const void *mine, size_t size, void *all);
} transport;

typedef struct {
    size_t rank, size;
    size_t node_size;           /* ranks on this one's node */
    const transport *transport; /* NULL for one rank */
    stop_source stop_source;

    stop_reason stop;    /* what some rank had been asked to stop for, as of the last exchange */
    bool has_progressed; /* the job has done work that the next one need not repeat */
    status failure;      /* once agreed, it stands until communicator_finish */
    double last_round;
} communicator;

/* This rank alone. Any number of these can be in use at once, on different threads. */
static inline communicator communicator_alone(stop_source stop)
{
    return (communicator){.size = 1, .node_size = 1, .stop_source = stop};
}

/* The lead, rank 0, reads the settings, writes the files and does the talking. */
static inline bool communicator_leads(const communicator *c)
{
    return c->rank == 0;
}

/* Whether this rank is asked to stop, which the others may not know yet. */
static inline stop_reason communicator_stop_requested(const communicator *c)
{
    return c->stop_source.requested ? c->stop_source.requested(c->stop_source.context) : STOP_NONE;
}

/* Collective. Waits for every rank, and returns the failure of the lowest that failed. */
status communicator_agree(communicator *c, status mine);

/* Collective. The status of a whole piece of work, the same on every rank. Afterwards the ranks
 * are ready for other work, even if this failed. */
status communicator_finish(communicator *c, status mine);

/* For a rank at long work of its own that ends in a collective: call it often. Now and then it
 * exchanges failures and requests to stop with the others, whether they work or wait. */
status communicator_check_in(communicator *c);

/* The same while data is loading, which a request to stop cuts short with a pause. A deadline is
 * a failure there if the next job would get no further. */
status communicator_check_loading(communicator *c);

/* Collective, in place. */
status communicator_sum(communicator *c, double *values, size_t count);
status communicator_least(communicator *c, double *values, size_t count);
status communicator_greatest(communicator *c, double *values, size_t count);
status communicator_sum_words(communicator *c, uint64_t *values, size_t count);
status communicator_broadcast(communicator *c, void *bytes, size_t size);

/* Collective. The lead's status and message, for all. A failure that is shared so can be ignored.
 */
status communicator_share_status(communicator *c, status leads);

/* Collective. Every rank's `count` items of `size` bytes, joined in rank order. */
status communicator_join(communicator *c, pool *memory, const void *mine, size_t count, size_t size,
                         byte_buffer *all);

/* Collective. The same, but only the lead gets them. */
status communicator_join_on_lead(communicator *c, pool *memory, const void *mine, size_t count,
                                 size_t size, byte_buffer *all);

/* Collective. The same for the ranks on this node, who each give one item. */
status communicator_join_on_node(communicator *c, pool *memory, const void *mine, size_t size,
                                 byte_buffer *all);

/* These three are collective, and for use within a training step. They do not agree on failures
 * first, which would cost each step another exchange. This one adds the ranks' gradients. */
void communicator_sum_gradient(const communicator *c, float *values, size_t count);

/* Gives all ranks the values of the rank `from`. */
void communicator_share_in_step(const communicator *c, size_t from, float *values, size_t count);

/* A sum in double precision, for a step of BFGS. */
void communicator_sum_in_step(const communicator *c, double *values, size_t count);
