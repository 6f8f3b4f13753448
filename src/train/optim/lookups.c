/* The embeddings that one batch looked up, and their update. */
#include "train/optim/lookups.h"

#include <string.h>

enum { ENTRIES_AHEAD = 8 }; /* whose rows are fetched while one is updated */

status lookups_allocate(lookups *l, pool *memory, size_t table_rows)
{
    if (lookups_count(l) >= UINT32_MAX)
        return REFUSE("a batch of %zu rows looks up too many embeddings: lower --batch-size",
                      l->strata);
    TRY(ALLOCATE(memory, l->first_entry, table_rows));
    return ALLOCATE(memory, l->uses, lookups_count(l));
}

void lookups_clear(const lookups *l, range strata)
{
    size_t first = strata.begin * l->categories->count;
    size_t count = range_length(strata) * l->categories->count;
    memset(l->gradients + first * EMBEDDING_WIDTH, 0, count * EMBEDDING_WIDTH * sizeof(float));
    memset(l->codes + first, 0, count * sizeof(float));
}

/* Whether an entry has a row of this member's. Rows are dealt out in runs that share a cache line
 * of `first_entry`. */
static bool find_row(const lookups *l, size_t entry, member me, size_t *row)
{
    if (entry >= lookups_count(l) || l->codes[entry] == 0)
        return false;
    *row =
        l->categories->items[entry % l->categories->count].first_row + (size_t)l->codes[entry] - 1;
    return *row / (CACHE_LINE / sizeof *l->first_entry) % me.count == me.index;
}

void lookups_merge(const lookups *l, member me)
{
    for (size_t entry = 0, row = 0; entry < lookups_count(l); entry++) {
        if (!find_row(l, entry, me, &row))
            continue;
        if (l->first_entry[row] == 0) {
            l->first_entry[row] = (uint32_t)entry + 1;
            l->uses[entry] = 1;
            continue;
        }
        size_t first = l->first_entry[row] - 1;
        l->uses[first]++;
        for (size_t i = 0; i < EMBEDDING_WIDTH; i++) {
            l->gradients[first * EMBEDDING_WIDTH + i] += l->gradients[entry * EMBEDDING_WIDTH + i];
            l->gradients[entry * EMBEDDING_WIDTH + i] = 0;
        }
    }
}

static void prefetch_row(update_block table, size_t row)
{
    const float *arrays[] = {table.weight, table.first, table.second, table.average};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (arrays[i])
            __builtin_prefetch(arrays[i] + row * EMBEDDING_WIDTH, 1);
}

/* A row's gradient is the mean over the samples that used it, rather than over the whole batch,
 * or SGD would hardly move a rare level. The average just follows the row. */
void lookups_update(const lookups *l, const kernels *k, update_rule r, update_block table,
                    member me)
{
    float scale = r.gradient_scale * (float)l->strata;
    r.average_share = table.average ? 1 : 0;
    for (size_t entry = 0, row = 0; entry < lookups_count(l); entry++) {
        if (find_row(l, entry + ENTRIES_AHEAD, me, &row))
            prefetch_row(table, row);
        if (!find_row(l, entry, me, &row) || l->first_entry[row] != entry + 1)
            continue;
        update_block b = update_block_from(table, row * EMBEDDING_WIDTH, 1, EMBEDDING_WIDTH);
        b.gradient = l->gradients + entry * EMBEDDING_WIDTH;
        r.gradient_scale = scale / (float)l->uses[entry];
        k->update(&r, &b);
        l->first_entry[row] = 0;
    }
}
