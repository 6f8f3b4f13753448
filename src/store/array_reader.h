/* Reads a stored array as rows, whichever of its axes count them. Each chunk is read once, and
 * memory does not grow with the array, whatever the shape of its chunks.
 *
 * A window is the run of rows that is in memory. A band is the shortest run of rows that is made
 * of whole chunks. A tile is the few chunks that one call reads. Where a band is too large to be a
 * window, its tiles are unpacked into a temporary file, and the windows come from there. */
#pragma once

#include "base/memory.h"
#include "store/inflater.h"

/* Rows in memory. The values of a row are adjacent, but may be unaligned. */
typedef struct {
    const char *first;
    size_t stride; /* bytes from row to row */
    size_t count;
} stored_rows;

/* What the arrays of one file share. Zeroed, it is empty. */
typedef struct {
    size_t row_bytes; /* in a row of all the arrays in use */
    size_t until;     /* rows from this one on are not worth reading ahead; 0 if all are */
    char *tile, *piece;
    size_t tile_capacity, piece_capacity;
    int scratch;         /* the temporary file, or 0 */
    size_t scratch_size; /* that has been promised to arrays */
    inflater_room inflating;
    pool memory;
} array_room;

/* A run of rows that is a box: one index of each earlier axis, and `length` of this one. */
typedef struct {
    size_t axis, length;
} row_cut;

typedef struct array_reader array_reader;

/* The first member of the struct that provides it. Axes are numbered as the rows have them: those
 * that count the rows come first, and those within a row follow. */
struct array_reader {
    box whole;
    size_t row_rank;
    size_t order[MOST_AXES]; /* where each axis is in the file */
    size_t chunk[MOST_AXES]; /* if it is chunked */
    size_t element_size;
    bool is_chunked, is_compressed;
    bool is_repeated; /* its rows will be wanted again and again */

    /* Reads a box, whose axes are in the file's order, densely. */
    status (*read)(array_reader *a, const box *stored, void *to);
    /* Frees the strings that elements point to. NULL if they have none. */
    void (*release)(array_reader *a, void *elements, size_t count);

    inflater *inflater; /* which is tried before `read`, or NULL */
    bool in_use, is_staged;
    row_cut window, band;
    range held, staged; /* the rows in `bytes`, and those in the temporary file */
    size_t scratch_start;
    char *bytes;
};

static inline size_t array_rows(const array_reader *a)
{
    return box_product(&a->whole, (range){0, a->row_rank});
}

static inline size_t array_row_elements(const array_reader *a)
{
    return box_product(&a->whole, (range){a->row_rank, a->whole.rank});
}

/* The bytes of the chunk cache that `read` should have. */
size_t array_cache_size(const array_reader *a);

/* Declares, before the first read, that an array will be read: those in use share the memory.
 * It is this dataset of an HDF5 file, unless `file` is 0. */
void array_use(array_reader *a, array_room *room, int64_t file, const char *dataset);

/* At least one row, starting at `row`. Valid until a row outside a->held is read. */
status array_read(array_reader *a, array_room *room, size_t row, stored_rows *rows);

/* Harmless when repeated. */
void array_close(array_reader *a);
void array_room_free(array_room *room);
