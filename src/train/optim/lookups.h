/* The embeddings that one batch looked up, and their update. Only those rows of the table change,
 * so a step takes no longer for the table's being large.
 *
 * There is an entry for each stratum of the whole batch and each embedded category. A rank fills in
 * its own and leaves zeros in the others, so adding the ranks' arrays gives every rank them all. */
#pragma once

#include "base/threads.h"
#include "kernels/kernels.h"
#include "model/features/featuriser.h"

typedef struct {
    const encodings *categories;
    size_t strata;
    float *gradients; /* [strata][categories][EMBEDDING_WIDTH] */
    float *codes;     /* [strata][categories]: the level's code + 1, or 0 for none */

    uint32_t *first_entry; /* for each row of the table: its first entry + 1, or 0 */
    uint32_t *uses;        /* for such an entry: how many have its row */
} lookups;

static inline size_t lookups_count(const lookups *l)
{
    return l->strata * l->categories->count;
}

/* Makes the last two arrays. The others are the caller's. */
status lookups_allocate(lookups *l, pool *memory, size_t table_rows);

/* Zeroes the entries of some strata. */
void lookups_clear(const lookups *l, range strata);

/* Every thread calls these two, and each takes its own rows of the table. The first adds each row's
 * entries, in order, into the first of them, and zeroes the rest. */
void lookups_merge(const lookups *l, member me);

/* `table` starts at the table's first row. */
void lookups_update(const lookups *l, const kernels *k, update_rule r, update_block table,
                    member me);
