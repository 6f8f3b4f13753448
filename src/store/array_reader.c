/* Chooses an array's windows, and fills them tile by tile. */
#include "store/array_reader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/scratch.h"

enum {
    ALL_WINDOWS_BYTES = 48 << 20,
    CACHED_BYTES = 512 << 10,  /* a window of this size is still in L2 when it is used */
    GATHERED_BYTES = 4 << 20,  /* a window that takes many reads to fill is larger */
    TILE_BYTES = 1 << 20,      /* unless one chunk is larger */
    TILE_CHUNKS = 256,         /* HDF5 takes some kilobytes for each chunk of a read */
    MOST_WINDOWS_A_BAND = 256, /* if memory allows: each one visits every tile */
    STRING_BYTES = 256,        /* an allowance for the text behind a pointer */
};

static size_t row_bytes(const array_reader *a)
{
    return array_row_elements(a) * a->element_size;
}

static size_t row_cost(const array_reader *a)
{
    return row_bytes(a) + (a->release ? STRING_BYTES : 0);
}

static size_t chunk_length(const array_reader *a, size_t axis)
{
    return a->is_chunked ? size_clamp(a->chunk[axis], 1, a->whole.count[axis]) : 1;
}

static size_t chunk_bytes(const array_reader *a)
{
    size_t bytes = a->element_size;
    for (size_t axis = 0; axis < a->whole.rank; axis++)
        bytes *= chunk_length(a, axis);
    return bytes;
}

static bool chunks_share_tiles(const array_reader *a)
{
    return a->is_chunked && chunk_bytes(a) <= TILE_BYTES / 2;
}

/* With no cache, HDF5 reads a plain chunk that is narrower than its tile one line at a time. */
size_t array_cache_size(const array_reader *a)
{
    return chunks_share_tiles(a) && !a->is_compressed && a->whole.rank > 1 ? chunk_bytes(a) : 0;
}

void array_use(array_reader *a, array_room *room, int64_t file, const char *dataset)
{
    if (a->in_use)
        return;
    a->in_use = true;
    room->row_bytes += row_cost(a);
    box extent = box_reorder(&a->whole, a->order);
    if (file && a->is_compressed && a->row_rank)
        a->inflater = inflater_open(file, dataset, &extent, a->element_size);
}

/* The rows for each index of an axis. */
static size_t rows_within(const array_reader *a, size_t axis)
{
    return box_product(&a->whole, (range){axis + 1, a->row_rank});
}

static size_t cut_rows(const array_reader *a, row_cut cut)
{
    return cut.length * rows_within(a, cut.axis);
}

/* The longest cut of at most this many rows, in whole chunks if it has room for one. */
static row_cut cut_at_most(const array_reader *a, size_t rows)
{
    size_t axis = 0;
    while (rows_within(a, axis) > rows)
        axis++;
    size_t length = rows / rows_within(a, axis), chunk = chunk_length(a, axis);
    length = length >= chunk ? length / chunk * chunk : length;
    return (row_cut){axis, size_min(length, a->whole.count[axis])};
}

static row_cut find_band(const array_reader *a)
{
    size_t axis = 0;
    while (axis + 1 < a->row_rank && chunk_length(a, axis) == 1)
        axis++;
    return (row_cut){axis, chunk_length(a, axis)};
}

/* Whether the box has the same layout in the file as in rows. */
static bool is_in_order(const array_reader *a, const box *b)
{
    for (size_t axis = 0, reached = 0; axis < b->rank; axis++) {
        if (b->count[axis] > 1 && a->order[axis] < reached)
            return false;
        reached = b->count[axis] > 1 ? a->order[axis] : reached;
    }
    return true;
}

static size_t choose_window_rows(array_reader *a, const array_room *room)
{
    size_t most = size_max(ALL_WINDOWS_BYTES / size_max(room->row_bytes, row_cost(a)), 1);
    size_t band = cut_rows(a, a->band), gathered = GATHERED_BYTES / row_cost(a);
    if (a->is_repeated && array_rows(a) <= most)
        return array_rows(a);
    if (band <= most) {
        bool is_one_read = a->is_chunked || is_in_order(a, &a->whole);
        return size_clamp(is_one_read ? CACHED_BYTES / row_cost(a) : gathered, band, most);
    }
    a->is_staged = (a->is_compressed || chunks_share_tiles(a)) && !a->release;
    return a->release ? most : size_clamp(size_max(gathered, band / MOST_WINDOWS_A_BAND), 1, most);
}

static status plan(array_reader *a, array_room *room)
{
    if (!a->row_rank)
        return pool_allocate(&room->memory, &a->bytes, 1, row_bytes(a));
    a->band = find_band(a);
    a->window = cut_at_most(a, choose_window_rows(a, room));
    a->scratch_start = room->scratch_size;
    room->scratch_size += a->is_staged ? cut_rows(a, a->band) * row_bytes(a) : 0;
    return pool_allocate(&room->memory, &a->bytes, cut_rows(a, a->window), row_bytes(a));
}

/* The part of `outer` that holds a row, when it is cut so. */
static box box_around(const array_reader *a, const box *outer, row_cut cut, size_t row)
{
    box b = *outer;
    for (size_t axis = 0; axis <= cut.axis && axis < a->row_rank; axis++) {
        size_t index = row / rows_within(a, axis) % a->whole.count[axis];
        b.count[axis] = axis == cut.axis ? cut.length : 1;
        b.start[axis] = index - (index - outer->start[axis]) % b.count[axis];
    }
    return box_intersect(&b, outer);
}

static range rows_of(const array_reader *a, const box *b)
{
    size_t first = box_offset(&a->whole, b) / array_row_elements(a);
    return (range){first, first + box_product(b, (range){0, a->row_rank})};
}

/* Walks over a region's tiles, which start on the edges of chunks. */
typedef struct {
    const box *region;
    box first, uncut;
    box tile; /* cut to the region */
} tiling;

static tiling tiling_start(const array_reader *a, const box *region)
{
    box first = *region;
    size_t chunks = a->inflater ? 1 : size_clamp(TILE_BYTES / chunk_bytes(a), 1, TILE_CHUNKS);
    for (size_t axis = first.rank; a->is_chunked && axis--;) {
        size_t length = chunk_length(a, axis);
        size_t taken = size_min(divide_up(region->count[axis], length), chunks);
        first.start[axis] -= first.start[axis] % length;
        first.count[axis] = taken * length;
        chunks /= size_max(taken, 1);
    }
    return (tiling){region, first, first, box_intersect(&first, region)};
}

static bool tiling_advance(tiling *t)
{
    for (size_t axis = t->uncut.rank; axis--;) {
        t->uncut.start[axis] += t->uncut.count[axis];
        if (t->uncut.start[axis] < t->region->start[axis] + t->region->count[axis]) {
            t->tile = box_intersect(&t->uncut, t->region);
            return true;
        }
        t->uncut.start[axis] = t->first.start[axis];
    }
    return false;
}

/* Whether a part's elements are adjacent where the whole is laid out in C order. */
static bool is_one_run(const box *whole, const box *part)
{
    size_t axis = 0;
    while (axis < part->rank && part->count[axis] == 1)
        axis++;
    range later = {axis + 1, part->rank};
    return box_product(part, later) == box_product(whole, later);
}

/* Puts a part in its place in `whole`, which `to` holds. `order` is that of `from`. */
static void place(const array_reader *a, const box *part, const char *from, const size_t *order,
                  const box *whole, char *to)
{
    strides from_strides = box_strides(part, order, a->element_size);
    strides to_strides = box_strides(whole, NULL, a->element_size);
    box_copy(part, a->element_size, from, &from_strides,
             to + box_offset(whole, part) * a->element_size, &to_strides);
}

static status read_box(array_reader *a, array_room *room, const box *tile, char *to)
{
    box stored = box_reorder(tile, a->order);
    bool is_read = a->inflater && inflater_read(a->inflater, &room->inflating, &stored, to);
    return is_read ? STATUS_OK : a->read(a, &stored, to);
}

static status read_tile(array_reader *a, array_room *room, const box *tile, const box *whole,
                        char *to)
{
    if (is_in_order(a, tile) && is_one_run(whole, tile))
        return read_box(a, room, tile, to + box_offset(whole, tile) * a->element_size);
    TRY(RESERVE(room->tile, room->tile_capacity, box_elements(tile) * a->element_size));
    TRY(read_box(a, room, tile, room->tile));
    place(a, tile, room->tile, a->order, whole, to);
    return STATUS_OK;
}

static const char *scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static status fail_scratch(void)
{
    return FAIL("cannot unpack the data's chunks into %s: %s; set TMPDIR to a folder with room",
                scratch_folder(), strerror(errno));
}

static status open_scratch(array_room *room)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ffnn-chunks-XXXXXX", scratch_folder());
    room->scratch = mkstemp(path);
    return room->scratch >= 0 && unlink(path) == 0 ? STATUS_OK : fail_scratch();
}

/* Moves room->piece to or from the temporary file. */
static status transfer(const array_room *room, bool writes, size_t offset, size_t size)
{
    bool is_moved = scratch_move_one(room->scratch, writes, offset, room->piece, size);
    return is_moved ? STATUS_OK : fail_scratch();
}

/* Writes the band's tiles one after another, each with its axes in the order of rows. */
static status stage(array_reader *a, array_room *room, const box *band)
{
    if (room->scratch <= 0)
        TRY(open_scratch(room));
    a->staged = (range){0, 0};
    size_t offset = a->scratch_start;
    tiling t = tiling_start(a, band);
    do {
        size_t size = box_elements(&t.tile) * a->element_size;
        TRY(RESERVE(room->piece, room->piece_capacity, size));
        TRY(read_tile(a, room, &t.tile, &t.tile, room->piece));
        TRY(transfer(room, true, offset, size));
        offset += size;
    } while (tiling_advance(&t));
    a->staged = rows_of(a, band);
    return STATUS_OK;
}

/* A window is a run of rows, so its share of each staged tile is one run of bytes. */
static status fill_from_stage(array_reader *a, array_room *room, const box *band, const box *window)
{
    if (a->staged.end != rows_of(a, band).end)
        TRY(stage(a, room, band));
    size_t offset = a->scratch_start;
    tiling t = tiling_start(a, band);
    do {
        box part = box_intersect(&t.tile, window);
        if (box_elements(&part)) {
            TRY(transfer(room, false, offset + box_offset(&t.tile, &part) * a->element_size,
                         box_elements(&part) * a->element_size));
            place(a, &part, room->piece, NULL, window, a->bytes);
        }
        offset += box_elements(&t.tile) * a->element_size;
    } while (tiling_advance(&t));
    return STATUS_OK;
}

static status fill_from_file(array_reader *a, array_room *room, const box *window)
{
    tiling t = tiling_start(a, window);
    do
        TRY(read_tile(a, room, &t.tile, window, a->bytes));
    while (tiling_advance(&t));
    return STATUS_OK;
}

static void release_window(array_reader *a)
{
    size_t rows = range_length(a->held);
    a->held = (range){0, 0};
    if (!a->release || !rows)
        return;
    a->release(a, a->bytes, rows * array_row_elements(a));
    memset(a->bytes, 0, rows * row_bytes(a));
}

/* Cuts a window down to the chunks of the rows that are wanted, so that a rank reads little of its
 * neighbours' rows. */
static void trim_window(const array_reader *a, range wanted, box *window)
{
    if (a->row_rank != 1 || a->is_staged || a->is_repeated || wanted.end <= wanted.begin)
        return;
    size_t chunk = chunk_length(a, 0), end = window->start[0] + window->count[0];
    window->start[0] = size_max(window->start[0], wanted.begin / chunk * chunk);
    window->count[0] = size_min(end, round_up(size_min(wanted.end, end), chunk)) - window->start[0];
}

static status load(array_reader *a, array_room *room, size_t row)
{
    if (!a->bytes)
        TRY(plan(a, room));
    release_window(a);
    box outer = a->is_staged ? box_around(a, &a->whole, a->band, row) : a->whole;
    box window = box_around(a, &outer, a->window, row);
    trim_window(a, (range){row, room->until}, &window);
    a->held = rows_of(a, &window);
    status s =
        a->is_staged ? fill_from_stage(a, room, &outer, &window) : fill_from_file(a, room, &window);
    if (s)
        release_window(a);
    return s;
}

status array_read(array_reader *a, array_room *room, size_t row, stored_rows *rows)
{
    if (row < a->held.begin || row >= a->held.end)
        TRY(load(a, room, row));
    size_t stride = row_bytes(a);
    *rows = (stored_rows){a->bytes + (row - a->held.begin) * stride, stride, a->held.end - row};
    return STATUS_OK;
}

void array_close(array_reader *a)
{
    release_window(a);
    inflater_close(a->inflater);
    a->inflater = NULL;
}

void array_room_free(array_room *room)
{
    if (room->scratch > 0)
        close(room->scratch);
    free(room->tile);
    free(room->piece);
    inflater_room_free(&room->inflating);
    pool_free(&room->memory);
    *room = (array_room){0};
}
