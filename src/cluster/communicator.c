/* Collectives that agree on failures first. */
#include "cluster/communicator.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

static const double CHECK_IN_SECONDS = 0.05;

/* One rank's status and message, for all. */
static status share_status(const communicator *c, size_t from, status mine)
{
    if (!c->transport)
        return mine;
    struct {
        status code;
        char message[STATUS_MESSAGE_SIZE];
    } shared = {mine, ""};
    snprintf(shared.message, sizeof shared.message, "%s", status_message());
    c->transport->broadcast(from, &shared, sizeof shared);
    status_set_message("%s", shared.message);
    return shared.code;
}

/* One exchange among all ranks. Returns whether any is still at work. */
static bool exchange_round(communicator *c, status mine, bool working)
{
    /* The greatest of each wins: a real failure before a pause, then the lowest rank. */
    enum { FAILURE, STOP, WORKING, FIELDS };
    size_t urgency = mine == STATUS_OK ? 0 : (mine == STATUS_PAUSED ? 1 : 2) * c->size - c->rank;
    int fields[FIELDS] = {(int)urgency, (int)communicator_stop_requested(c), working};
    if (c->transport)
        c->transport->poll(fields, FIELDS);
    if (fields[FAILURE])
        c->failure = share_status(c, (2 * c->size - (size_t)fields[FAILURE]) % c->size, mine);
    if (c->stop == STOP_NONE)
        c->stop = (stop_reason)fields[STOP];
    c->last_round = clock_seconds();
    return fields[WORKING];
}

status communicator_agree(communicator *c, status mine)
{
    while (!c->failure && exchange_round(c, mine, false))
        continue;
    return c->failure;
}

status communicator_finish(communicator *c, status mine)
{
    status agreed = c->transport ? communicator_agree(c, mine) : mine;
    c->failure = STATUS_OK;
    return agreed;
}

status communicator_check_in(communicator *c)
{
    if (!c->failure && clock_seconds() - c->last_round > CHECK_IN_SECONDS)
        exchange_round(c, STATUS_OK, true);
    return c->failure;
}

status communicator_check_loading(communicator *c)
{
    TRY(communicator_check_in(c));
    if (c->stop == STOP_DEADLINE && !c->has_progressed)
        return FAIL("the time limit ran out while the data was loading, before any step: give "
                    "the job more time");
    return c->stop ? FAIL_AS(STATUS_PAUSED, "Paused while the data was loading") : STATUS_OK;
}

void communicator_sum_gradient(const communicator *c, float *values, size_t count)
{
    if (c->transport)
        c->transport->reduce(values, count, VALUE_FLOAT, REDUCE_SUM);
}

void communicator_share_in_step(const communicator *c, size_t from, float *values, size_t count)
{
    if (c->transport)
        c->transport->broadcast(from, values, count * sizeof *values);
}

void communicator_sum_in_step(const communicator *c, double *values, size_t count)
{
    if (c->transport)
        c->transport->reduce(values, count, VALUE_DOUBLE, REDUCE_SUM);
}

static status reduce(communicator *c, void *values, size_t count, value_type type, reduction how)
{
    TRY(communicator_agree(c, STATUS_OK));
    if (c->transport)
        c->transport->reduce(values, count, type, how);
    return STATUS_OK;
}

status communicator_sum(communicator *c, double *values, size_t count)
{
    return reduce(c, values, count, VALUE_DOUBLE, REDUCE_SUM);
}

status communicator_least(communicator *c, double *values, size_t count)
{
    return reduce(c, values, count, VALUE_DOUBLE, REDUCE_LEAST);
}

status communicator_greatest(communicator *c, double *values, size_t count)
{
    return reduce(c, values, count, VALUE_DOUBLE, REDUCE_GREATEST);
}

status communicator_sum_words(communicator *c, uint64_t *values, size_t count)
{
    return reduce(c, values, count, VALUE_WORD, REDUCE_SUM);
}

status communicator_broadcast(communicator *c, void *bytes, size_t size)
{
    TRY(communicator_agree(c, STATUS_OK));
    if (c->transport)
        c->transport->broadcast(0, bytes, size);
    return STATUS_OK;
}

status communicator_share_status(communicator *c, status leads)
{
    TRY(communicator_agree(c, STATUS_OK));
    return share_status(c, 0, leads);
}

/* Gives every rank's count and start, as MPI takes them. The last start is the total. */
static status lay_out_items(communicator *c, pool *scratch, size_t count, int **counts,
                            int **starts)
{
    uint64_t *each = NULL;
    TRY(ALLOCATE(scratch, each, c->size));
    TRY(ALLOCATE(scratch, *counts, c->size));
    TRY(ALLOCATE(scratch, *starts, c->size + 1));
    each[c->rank] = count;
    TRY(communicator_sum_words(c, each, c->size));
    for (size_t rank = 0; rank < c->size; rank++) {
        if (each[rank] > (uint64_t)(INT_MAX - (*starts)[rank]))
            return FAIL("the ranks have over %d items to exchange at once", INT_MAX);
        (*counts)[rank] = (int)each[rank];
        (*starts)[rank + 1] = (*starts)[rank] + (int)each[rank];
    }
    return STATUS_OK;
}

static status join(communicator *c, pool *memory, const void *mine, size_t count, size_t size,
                   bool only_on_lead, byte_buffer *all)
{
    pool scratch = {0};
    int *counts = NULL, *starts = NULL;
    status s = lay_out_items(c, &scratch, count, &counts, &starts);
    if (s == STATUS_OK) {
        all->size = only_on_lead && !communicator_leads(c) ? 0 : (size_t)starts[c->size] * size;
        s = communicator_agree(c, ALLOCATE(memory, all->bytes, all->size + 1));
    }
    if (s == STATUS_OK && c->transport)
        c->transport->join(mine, size, counts, starts, only_on_lead, all->bytes);
    else if (s == STATUS_OK && count)
        memcpy(all->bytes, mine, all->size);
    pool_free(&scratch);
    return s;
}

status communicator_join(communicator *c, pool *memory, const void *mine, size_t count, size_t size,
                         byte_buffer *all)
{
    return join(c, memory, mine, count, size, false, all);
}

status communicator_join_on_lead(communicator *c, pool *memory, const void *mine, size_t count,
                                 size_t size, byte_buffer *all)
{
    return join(c, memory, mine, count, size, true, all);
}

status communicator_join_on_node(communicator *c, pool *memory, const void *mine, size_t size,
                                 byte_buffer *all)
{
    all->size = c->node_size * size;
    TRY(communicator_agree(c, ALLOCATE(memory, all->bytes, all->size + 1)));
    if (c->transport)
        c->transport->join_on_node(mine, size, all->bytes);
    else
        memcpy(all->bytes, mine, size);
    return STATUS_OK;
}
