/* Which rows make each batch, whatever the number of ranks.
 *
 * The training rows are cut into as many contiguous strata as the batch has rows. Each epoch
 * shuffles every stratum within itself, and step t takes turn t of every stratum. A stratum that
 * is one row short has one empty turn. A rank owns a range of strata, and so one range of rows.
 *
 * A large table is shuffled in two levels, so that its steps need only a window of it at a time.
 * Each stratum is rotated by an amount of its own, once and for all, and cut into blocks. Block k
 * of every stratum makes slab k. Each epoch deals the slabs into windows, and shuffles a stratum's
 * rows within each window. The last slab, which has the empty turns, always comes last, and the
 * first window is the one that may lack slabs. So no batch is tiny. */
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

    size_t block;          /* rows of a stratum in a slab */
    size_t slabs, windows; /* in an epoch */
    size_t window_slabs;
    bool counts_in_window; /* `turns` are places in a window's slabs, laid end to end */

    /* The current window. */
    uint32_t *turns; /* [stratum - strata.begin][turn]: a row, counted from owned.begin */
    size_t *counts;  /* [turn]: rows in the batch, over all ranks */
} batch_order;

/* An epoch is then one window. */
batch_order batch_order_plan(size_t rows, size_t size, uint64_t seed, size_t rank, size_t ranks);

/* Makes it an order of two levels, unless `block` is 0 or one window would hold every row. */
void batch_order_cut(batch_order *b, size_t block, size_t window_slabs);

status batch_order_allocate(batch_order *b, pool *memory);

/* The window that a step is in. Windows are counted from the start of the run. */
size_t batch_order_window(const batch_order *b, size_t step);
range batch_order_window_steps(const batch_order *b, size_t window);

/* A step's turn in its window. */
size_t batch_order_turn(const batch_order *b, size_t step);

static inline uint32_t batch_order_row(const batch_order *b, size_t stratum, size_t turn)
{
    return b->turns[(stratum - b->strata.begin) * b->block * b->window_slabs + turn];
}

/* One thread's part of drawing a window's order. */
void batch_order_shuffle(const batch_order *b, size_t window, size_t part, size_t parts);

/* Which slab is number `i` of a window's. */
size_t batch_order_slab(const batch_order *b, size_t window, size_t i);

/* This rank's part of a slab, in rows: a whole block for each of its strata. */
static inline size_t batch_order_slab_rows(const batch_order *b)
{
    return range_length(b->strata) * b->block;
}

/* One of this rank's strata. Its rows are counted from owned.begin. */
typedef struct {
    range rows;
    size_t rotation; /* its blocks begin with this row of it, and wrap round */
} stratum_rows;

stratum_rows batch_order_stratum(const batch_order *b, size_t stratum);

/* The stratum of a row that is counted from owned.begin. */
size_t batch_order_stratum_of(const batch_order *b, size_t row);
