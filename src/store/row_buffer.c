/* Reads a dataset in buffers of whole chunks, within a fixed amount of memory. */
#include "store/row_buffer.h"

#include <string.h>

enum {
    ALL_SLABS_BYTES = 48 << 20,
    CACHED_BYTES = 512 << 10,   /* a buffer of this size is still in L2 when it is used */
    TRANSPOSED_BYTES = 4 << 20, /* each column is a read of its own, so read more at once */
    CHUNK_CACHE_BYTES = 2 << 20,
    KEPT_OPEN_BYTES = 64 << 10, /* an open dataset takes about 20 KB, and there may be thousands */
    STRING_BYTES = 256,         /* an allowance for the text behind a pointer */
};

static size_t row_cost(const row_buffer *s)
{
    return s->records * s->record_size + (s->has_strings ? STRING_BYTES : 0);
}

void catalog_use(catalog *c, const variable *v)
{
    if (!v->buffer->in_use)
        c->row_bytes += row_cost(v->buffer);
    v->buffer->in_use = true;
}

/* Whole chunks, so that each is decompressed once, unless one band of them is too large. */
static size_t choose_capacity(const catalog *c, const row_buffer *s)
{
    size_t most = size_max(ALL_SLABS_BYTES / size_max(c->row_bytes, row_cost(s)), 1);
    if (s->chunk_rows > most)
        return divide_up(s->chunk_rows, divide_up(s->chunk_rows, most));
    size_t wanted = (s->transposed ? TRANSPOSED_BYTES : CACHED_BYTES) / row_cost(s);
    return size_max(size_min(wanted, most) / s->chunk_rows, 1) * s->chunk_rows;
}

static status row_buffer_allocate(catalog *c, row_buffer *s)
{
    s->capacity = size_min(choose_capacity(c, s), s->rows);
    TRY(pool_allocate(&c->memory, &s->bytes, s->capacity * s->records, s->record_size));
    if (s->transposed && s->records > 1)
        TRY(pool_allocate(&c->memory, &s->as_stored, s->capacity * s->records, s->record_size));
    return STATUS_OK;
}

static status row_buffer_open(catalog *c, row_buffer *s)
{
    if (!s->bytes)
        TRY(row_buffer_allocate(c, s));
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    /* With no cache, HDF5 reads a plain chunk that is narrower than a row one row at a time. */
    size_t cache = s->records > 1 ? size_min(s->capacity * row_cost(s), CHUNK_CACHE_BYTES) : 0;
    H5Pset_chunk_cache(access, 13, cache, 1);
    s->dataset = H5Dopen2(c->file, s->path, access);
    H5Pclose(access);
    return s->dataset >= 0 ? STATUS_OK : REFUSE("%s is damaged: cannot open %s", c->path, s->path);
}

static void release_strings(row_buffer *s)
{
    hsize_t count = range_length(s->held) * s->records;
    s->held = (range){0, 0};
    if (!s->has_strings || !count)
        return;
    hid_t space = H5Screate_simple(1, &count, NULL);
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(s->type, space, H5P_DEFAULT, s->bytes);
#else
    H5Dvlen_reclaim(s->type, space, H5P_DEFAULT, s->bytes);
#endif
    H5Sclose(space);
    memset(s->bytes, 0, count * s->record_size);
}

/* Reverses the order of all the axes, as between Fortran and C. */
static void transpose(row_buffer *s)
{
    size_t rows = range_length(s->held), size = s->record_size;
    for (size_t stored = 0; stored < s->records; stored++) {
        size_t place = 0, rest = stored;
        for (int axis = s->rank - 2; axis >= 0; axis--) {
            place = place * s->extent[axis] + rest % s->extent[axis];
            rest /= s->extent[axis];
        }
        const char *from = s->as_stored + stored * rows * size;
        for (size_t row = 0; row < rows; row++)
            memcpy(s->bytes + (row * s->records + place) * size, from + row * size, size);
    }
}

static bool read_held_rows(row_buffer *s)
{
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
    memcpy(count, s->extent, sizeof count);
    start[row_buffer_row_axis(s)] = s->held.begin;
    count[row_buffer_row_axis(s)] = range_length(s->held);
    hid_t in_file = H5Dget_space(s->dataset), in_memory = H5Screate_simple(s->rank, count, NULL);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                H5Dread(s->dataset, s->type, in_memory, in_file, H5P_DEFAULT,
                        s->as_stored ? s->as_stored : s->bytes) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read;
}

static status row_buffer_load(catalog *c, row_buffer *s, size_t row)
{
    if (s->dataset <= 0)
        TRY(row_buffer_open(c, s));
    release_strings(s);
    size_t end = size_min((row / s->capacity + 1) * s->capacity, s->rows);
    s->held = (range){row, end};
    if (!read_held_rows(s)) {
        release_strings(s);
        return REFUSE("%s is damaged: cannot read rows %zu to %zu of %s; copy or write it again",
                      c->path, row + 1, end, s->path);
    }
    if (s->as_stored)
        transpose(s);
    if (s->capacity * row_cost(s) < KEPT_OPEN_BYTES) {
        H5Dclose(s->dataset);
        s->dataset = H5I_INVALID_HID;
    }
    return STATUS_OK;
}

status catalog_read(catalog *c, const variable *v, size_t row, stored_rows *rows)
{
    row_buffer *s = v->buffer;
    if (row < s->held.begin || row >= s->held.end)
        TRY(row_buffer_load(c, s, row));
    size_t stride = s->records * s->record_size;
    *rows = (stored_rows){s->bytes + (row - s->held.begin) * stride + v->offset, stride,
                          s->held.end - row};
    return STATUS_OK;
}

void row_buffer_close(row_buffer *s)
{
    release_strings(s);
    if (s->dataset > 0)
        H5Dclose(s->dataset);
    if (s->type > 0)
        H5Tclose(s->type);
    s->dataset = s->type = H5I_INVALID_HID;
}
