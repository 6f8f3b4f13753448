/* Which rows make each batch, whatever the number of ranks.
 *
 * The training rows are cut into as many contiguous lanes as the batch has rows. Each epoch
 * shuffles every lane within itself, and step t takes slot t of every lane. A lane that is one row
 * short has one empty slot. A rank owns a range of lanes, and so one range of rows. */
#pragma once

#include <stdint.h>

#include "base/memory.h"
#include "base/sizes.h"

#define SLOT_EMPTY UINT32_MAX

typedef struct {
    size_t rows, size; /* training rows and lanes, over all ranks */
    size_t steps;      /* in an epoch */
    uint64_t key;
    range lanes, owned; /* this rank's lanes, and their rows */

    /* The current epoch. */
    uint32_t *slots; /* [lane - lanes.begin][step]: a row, counted from owned.begin */
    size_t *counts;  /* [step]: rows in the batch, over all ranks */
} batches;

batches batches_plan(size_t rows, size_t size, uint64_t seed, size_t rank, size_t ranks);
status batches_allocate(batches *b, pool *memory);

static inline uint32_t batches_row(const batches *b, size_t lane, size_t step_in_epoch)
{
    return b->slots[(lane - b->lanes.begin) * b->steps + step_in_epoch];
}

/* One thread's part of drawing an epoch's order. */
void batches_shuffle(const batches *b, size_t epoch, size_t part, size_t parts);
