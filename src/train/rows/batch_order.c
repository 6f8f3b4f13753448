/* Which rows make each batch. */
#include "train/rows/batch_order.h"

#include "base/random.h"

static size_t stratum_start(const batch_order *b, size_t stratum)
{
    return size_scale(stratum, b->rows, b->size);
}

batch_order batch_order_plan(size_t rows, size_t size, uint64_t seed, size_t rank, size_t ranks)
{
    batch_order b = {.rows = rows,
                     .size = size,
                     .steps = divide_up(rows, size),
                     .key = random_key(seed, RANDOM_ORDER),
                     .strata = range_part(size, 1, rank, ranks)};
    b.owned = (range){stratum_start(&b, b.strata.begin), stratum_start(&b, b.strata.end)};
    return b;
}

status batch_order_allocate(batch_order *b, pool *memory)
{
    if (range_length(b->owned) >= NO_ROW)
        return REFUSE("one rank can hold at most %u rows: use more ranks", NO_ROW - 1);
    TRY(ALLOCATE(memory, b->turns, range_length(b->strata) * b->steps));
    return ALLOCATE(memory, b->counts, b->steps);
}

/* Each stratum has a permutation of its own: a shared one trains badly on gridded data. */
static uint64_t stratum_key(const batch_order *b, size_t epoch, size_t stratum)
{
    return random_at(random_at(b->key, epoch), stratum);
}

/* Fisher and Yates's shuffle, inside out. The last item goes to the turn drawn last. */
static void shuffle_stratum(const batch_order *b, size_t epoch, size_t stratum)
{
    uint32_t *turns = b->turns + (stratum - b->strata.begin) * b->steps;
    size_t first = stratum_start(b, stratum), length = stratum_start(b, stratum + 1) - first;
    uint64_t key = stratum_key(b, epoch, stratum);
    for (size_t i = 0; i < b->steps; i++) {
        size_t j = random_below(key, i, i + 1);
        turns[i] = turns[j];
        turns[j] = i < length ? (uint32_t)(first + i - b->owned.begin) : NO_ROW;
    }
}

/* That last draw places a short stratum's empty turn, so every rank can count every batch. */
static void count_rows(const batch_order *b, size_t epoch)
{
    for (size_t step = 0; step < b->steps; step++)
        b->counts[step] = b->size;
    for (size_t stratum = 0; b->rows % b->size && stratum < b->size; stratum++)
        if (stratum_start(b, stratum + 1) - stratum_start(b, stratum) < b->steps)
            b->counts[random_below(stratum_key(b, epoch, stratum), b->steps - 1, b->steps)]--;
}

void batch_order_shuffle(const batch_order *b, size_t epoch, size_t part, size_t parts)
{
    range mine = range_part(range_length(b->strata), 1, part, parts);
    for (size_t i = mine.begin; i < mine.end; i++)
        shuffle_stratum(b, epoch, b->strata.begin + i);
    if (part == 0)
        count_rows(b, epoch);
}
