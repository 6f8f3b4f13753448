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
                     .strata = range_part(size, 1, rank, ranks),
                     .block = divide_up(rows, size),
                     .slabs = 1,
                     .windows = 1,
                     .window_slabs = 1};
    b.owned = (range){stratum_start(&b, b.strata.begin), stratum_start(&b, b.strata.end)};
    return b;
}

void batch_order_cut(batch_order *b, size_t block, size_t window_slabs)
{
    if (block == 0 || window_slabs == 0 || divide_up(b->steps, block) <= window_slabs)
        return;
    b->block = block;
    b->slabs = divide_up(b->steps, block);
    b->window_slabs = window_slabs;
    b->windows = divide_up(b->slabs, window_slabs);
}

static size_t window_turns(const batch_order *b)
{
    return b->block * b->window_slabs;
}

status batch_order_allocate(batch_order *b, pool *memory)
{
    if (range_length(b->strata) * b->steps >= NO_ROW)
        return REFUSE("one rank can hold at most %u rows: use more ranks", NO_ROW - 1);
    TRY(ALLOCATE(memory, b->turns, range_length(b->strata) * window_turns(b)));
    return ALLOCATE(memory, b->counts, window_turns(b));
}

/* The turns that an epoch's first window lacks. */
static size_t lacking_turns(const batch_order *b)
{
    return (b->windows * b->window_slabs - b->slabs) * b->block;
}

size_t batch_order_window(const batch_order *b, size_t step)
{
    return step / b->steps * b->windows + (step % b->steps + lacking_turns(b)) / window_turns(b);
}

range batch_order_window_steps(const batch_order *b, size_t window)
{
    size_t epoch_start = window / b->windows * b->steps;
    size_t end = (window % b->windows + 1) * window_turns(b) - lacking_turns(b);
    return (range){epoch_start + end - size_min(end, window_turns(b)),
                   epoch_start + size_min(end, b->steps)};
}

size_t batch_order_turn(const batch_order *b, size_t step)
{
    return b->windows == 1 ? step % b->steps
                           : step - batch_order_window_steps(b, batch_order_window(b, step)).begin;
}

size_t batch_order_slab(const batch_order *b, size_t window, size_t i)
{
    size_t place = batch_order_window_steps(b, window).begin % b->steps / b->block + i;
    return place + 1 == b->slabs
               ? place
               : random_permute(random_at(~b->key, window / b->windows), place, b->slabs - 1);
}

/* Without a rotation, a slab of gridded data could meet one phase of the grid. It does not follow
 * the seed, so runs with different seeds have the same slabs. */
stratum_rows batch_order_stratum(const batch_order *b, size_t stratum)
{
    range rows = {stratum_start(b, stratum) - b->owned.begin,
                  stratum_start(b, stratum + 1) - b->owned.begin};
    return (stratum_rows){rows, b->windows > 1 ? random_below(random_key(0, RANDOM_ORDER), stratum,
                                                              range_length(rows))
                                               : 0};
}

size_t batch_order_stratum_of(const batch_order *b, size_t row)
{
    size_t stratum = size_scale(b->owned.begin + row, b->size, b->rows);
    return stratum + (stratum_start(b, stratum + 1) <= b->owned.begin + row);
}

/* Each stratum has a permutation of its own: a shared one trains badly on gridded data. */
static uint64_t stratum_key(const batch_order *b, size_t window, size_t stratum)
{
    return random_at(random_at(b->key, window), stratum);
}

/* Fisher and Yates's shuffle, inside out. The last item goes to the turn drawn last. */
static void shuffle_stratum(const batch_order *b, size_t window, size_t stratum)
{
    size_t own = stratum - b->strata.begin;
    uint32_t *turns = b->turns + own * window_turns(b);
    stratum_rows s = batch_order_stratum(b, stratum);
    size_t length = range_length(s.rows), count = range_length(batch_order_window_steps(b, window));
    uint64_t key = stratum_key(b, window, stratum);
    for (size_t i = 0, slab = 0; i < count; slab++) {
        size_t at = batch_order_slab(b, window, slab) * b->block;
        size_t in_window = slab * batch_order_slab_rows(b) + own * b->block;
        for (size_t end = size_min(count, i + b->block); i < end; i++, at++, in_window++) {
            size_t row = at + s.rotation - (at + s.rotation >= length ? length : 0);
            size_t j = random_below(key, i, i + 1);
            turns[i] = turns[j];
            turns[j] = at >= length
                           ? NO_ROW
                           : (uint32_t)(b->counts_in_window ? in_window : s.rows.begin + row);
        }
    }
}

/* That last draw places a short stratum's empty turn, so every rank can count every batch. */
static void count_rows(const batch_order *b, size_t window)
{
    size_t count = range_length(batch_order_window_steps(b, window));
    bool has_empty_turns = b->rows % b->size && (window + 1) % b->windows == 0;
    for (size_t turn = 0; turn < count; turn++)
        b->counts[turn] = b->size;
    for (size_t stratum = 0; has_empty_turns && stratum < b->size; stratum++)
        if (stratum_start(b, stratum + 1) - stratum_start(b, stratum) < b->steps)
            b->counts[random_below(stratum_key(b, window, stratum), count - 1, count)]--;
}

void batch_order_shuffle(const batch_order *b, size_t window, size_t part, size_t parts)
{
    range mine = range_part(range_length(b->strata), 1, part, parts);
    for (size_t i = mine.begin; i < mine.end; i++)
        shuffle_stratum(b, window, b->strata.begin + i);
    if (part == 0)
        count_rows(b, window);
}
