/* Which rows make each batch. */
#include "train/batches.h"

#include "base/random.h"

static size_t lane_start(const batches *b, size_t lane)
{
    return size_scale(lane, b->rows, b->size);
}

batches batches_plan(size_t rows, size_t size, uint64_t seed, size_t rank, size_t ranks)
{
    batches b = {.rows = rows,
                 .size = size,
                 .steps = divide_up(rows, size),
                 .key = random_key(seed, RANDOM_ORDER),
                 .lanes = range_part(size, 1, rank, ranks)};
    b.owned = (range){lane_start(&b, b.lanes.begin), lane_start(&b, b.lanes.end)};
    return b;
}

status batches_allocate(batches *b, pool *memory)
{
    if (range_length(b->owned) >= SLOT_EMPTY)
        return REFUSE("one rank can hold at most %u rows: use more ranks", SLOT_EMPTY - 1);
    TRY(ALLOCATE(memory, b->slots, range_length(b->lanes) * b->steps));
    return ALLOCATE(memory, b->counts, b->steps);
}

/* Each lane has a permutation of its own: a shared one trains badly on gridded data. */
static uint64_t lane_key(const batches *b, size_t epoch, size_t lane)
{
    return random_at(random_at(b->key, epoch), lane);
}

/* Fisher and Yates's shuffle, inside out. The last item goes to the slot drawn last. */
static void shuffle_lane(const batches *b, size_t epoch, size_t lane)
{
    uint32_t *slots = b->slots + (lane - b->lanes.begin) * b->steps;
    size_t first = lane_start(b, lane), length = lane_start(b, lane + 1) - first;
    uint64_t key = lane_key(b, epoch, lane);
    for (size_t i = 0; i < b->steps; i++) {
        size_t j = random_below(key, i, i + 1);
        slots[i] = slots[j];
        slots[j] = i < length ? (uint32_t)(first + i - b->owned.begin) : SLOT_EMPTY;
    }
}

/* That last draw places a short lane's empty slot, so every rank can count every batch. */
static void count_rows(const batches *b, size_t epoch)
{
    for (size_t step = 0; step < b->steps; step++)
        b->counts[step] = b->size;
    for (size_t lane = 0; b->rows % b->size && lane < b->size; lane++)
        if (lane_start(b, lane + 1) - lane_start(b, lane) < b->steps)
            b->counts[random_below(lane_key(b, epoch, lane), b->steps - 1, b->steps)]--;
}

void batches_shuffle(const batches *b, size_t epoch, size_t part, size_t parts)
{
    range mine = range_part(range_length(b->lanes), 1, part, parts);
    for (size_t i = mine.begin; i < mine.end; i++)
        shuffle_lane(b, epoch, b->lanes.begin + i);
    if (part == 0)
        count_rows(b, epoch);
}
