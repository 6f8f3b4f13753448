/* Which rows make each batch, whatever the number of ranks.
 *
 * The training rows are cut into as many contiguous strata as the batch has rows. Each epoch
 * shuffles every stratum within itself, and step t takes turn t of every stratum. A stratum that
 * is one row short has one empty turn. A rank owns a range of strata, and so one range of rows. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "base/sizes.h"

#define NO_ROW UINT32_MAX

typedef struct {
    size_t rows, size; /* training rows and strata, over all ranks */
    size_t steps;      /* in an epoch */
    uint64_t key;
    range strata, owned; /* this rank's strata, and their rows */

    /* The current epoch. */
    uint32_t *turns; /* [stratum - strata.begin][step]: a row, counted from owned.begin */
    size_t *counts;  /* [step]: rows in the batch, over all ranks */
} batch_order;

batch_order batch_order_plan(size_t rows, size_t size, uint64_t seed, size_t rank, size_t ranks);
status batch_order_allocate(batch_order *b, pool *memory);

static inline uint32_t batch_order_row(const batch_order *b, size_t stratum, size_t step_in_epoch)
{
    return b->turns[(stratum - b->strata.begin) * b->steps + step_in_epoch];
}

/* One thread's part of drawing an epoch's order. */
void batch_order_shuffle(const batch_order *b, size_t epoch, size_t part, size_t parts);
