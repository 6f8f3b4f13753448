/* Reads boxes of an HDF5 dataset. */
#include "store/row_buffer.h"

/* An open dataset takes about 20 KB, and there may be thousands. */
enum { KEPT_OPEN_BYTES = 64 << 10, CACHE_SLOTS = 13 };

_Static_assert(H5S_MAX_RANK <= MOST_AXES, "a box holds any dataset's axes");

static status open_dataset(row_buffer *s)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, array_cache_size(&s->array), 1);
    s->dataset = H5Dopen2(s->catalog->file, s->path, access);
    H5Pclose(access);
    return s->dataset >= 0 ? STATUS_OK
                           : REFUSE("%s is damaged: cannot open %s", s->catalog->path, s->path);
}

static status read_box(array_reader *a, const box *stored, void *to)
{
    row_buffer *s = (row_buffer *)a;
    if (s->dataset <= 0)
        TRY(open_dataset(s));
    hsize_t start[MOST_AXES], count[MOST_AXES];
    for (size_t axis = 0; axis < stored->rank; axis++) {
        start[axis] = stored->start[axis];
        count[axis] = stored->count[axis];
    }
    hid_t in_file = H5Dget_space(s->dataset);
    hid_t in_memory = H5Screate_simple((int)stored->rank, count, NULL);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                H5Dread(s->dataset, s->type, in_memory, in_file, H5P_DEFAULT, to) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    size_t axis = a->order[0];
    return read ? STATUS_OK
                : REFUSE("%s is damaged: cannot read rows %zu to %zu of %s; copy or write it again",
                         s->catalog->path, stored->start[axis] + 1,
                         stored->start[axis] + stored->count[axis], s->path);
}

static void release_strings(array_reader *a, void *elements, size_t count)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){count}, NULL);
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(((row_buffer *)a)->type, space, H5P_DEFAULT, elements);
#else
    H5Dvlen_reclaim(((row_buffer *)a)->type, space, H5P_DEFAULT, elements);
#endif
    H5Sclose(space);
}

void row_buffer_hold_strings(row_buffer *s)
{
    s->array.release = release_strings;
}

void row_buffer_measure(row_buffer *s, hid_t dataset, hid_t creation)
{
    array_reader *a = &s->array;
    hsize_t extent[MOST_AXES], chunk[MOST_AXES] = {0};
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    H5Sclose(space);
    a->read = read_box;
    a->whole.rank = rank > 0 ? (size_t)rank : 0;
    a->row_rank = rank > 0;
    a->is_chunked =
        H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, MOST_AXES, chunk) == rank;
    a->is_compressed = H5Pget_nfilters(creation) > 0;
    for (size_t axis = 0; axis < a->whole.rank; axis++) {
        a->order[axis] = s->is_transposed ? a->whole.rank - 1 - axis : axis;
        a->whole.count[axis] = extent[a->order[axis]];
        a->chunk[axis] = chunk[a->order[axis]];
    }
}

void catalog_use(catalog *c, const variable *v)
{
    array_use(&v->buffer->array, &c->room, c->file, v->buffer->path);
}

status catalog_read(catalog *c, const variable *v, size_t row, stored_rows *rows)
{
    row_buffer *s = v->buffer;
    TRY(array_read(&s->array, &c->room, row, rows));
    rows->first += v->offset;
    if (s->dataset > 0 && range_length(s->array.held) * rows->stride < KEPT_OPEN_BYTES) {
        H5Dclose(s->dataset);
        s->dataset = H5I_INVALID_HID;
    }
    return STATUS_OK;
}

void row_buffer_close(row_buffer *s)
{
    array_close(&s->array);
    if (s->dataset > 0)
        H5Dclose(s->dataset);
    if (s->type > 0)
        H5Tclose(s->type);
    s->dataset = s->type = H5I_INVALID_HID;
}
