/* Reads boxes of an HDF5 dataset. */
#include "store/row_buffer.h"

/* An open dataset takes about 20 KB, and there may be thousands. */
enum { KEPT_OPEN_BYTES = 64 << 10, CACHE_SLOTS = 13 };

_Static_assert(H5S_MAX_RANK <= MOST_AXES, "a box holds any dataset's axes");

static status open_dataset(row_buffer *buffer)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CACHE_SLOTS, array_cache_size(&buffer->array), 1);
    buffer->dataset = H5Dopen2(buffer->catalog->file, buffer->path, access);
    H5Pclose(access);
    return buffer->dataset >= 0
               ? STATUS_OK
               : REFUSE("%s is damaged: cannot open %s", buffer->catalog->path, buffer->path);
}

static status read_box(array_reader *a, const box *stored, void *to)
{
    row_buffer *buffer = (row_buffer *)a;
    if (buffer->dataset <= 0)
        TRY(open_dataset(buffer));
    hsize_t start[MOST_AXES], count[MOST_AXES];
    for (size_t axis = 0; axis < stored->rank; axis++) {
        start[axis] = stored->start[axis];
        count[axis] = stored->count[axis];
    }
    hid_t in_file = H5Dget_space(buffer->dataset);
    hid_t in_memory = H5Screate_simple((int)stored->rank, count, NULL);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                H5Dread(buffer->dataset, buffer->type, in_memory, in_file, H5P_DEFAULT, to) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    size_t axis = a->order[0];
    return read ? STATUS_OK
                : REFUSE("%s is damaged: cannot read rows %zu to %zu of %s; copy or write it again",
                         buffer->catalog->path, stored->start[axis] + 1,
                         stored->start[axis] + stored->count[axis], buffer->path);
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

void row_buffer_hold_strings(row_buffer *buffer)
{
    buffer->array.release = release_strings;
}

void row_buffer_measure(row_buffer *buffer, hid_t dataset, hid_t creation)
{
    array_reader *a = &buffer->array;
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
        a->order[axis] = buffer->is_transposed ? a->whole.rank - 1 - axis : axis;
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
    row_buffer *buffer = v->buffer;
    TRY(array_read(&buffer->array, &c->room, row, rows));
    rows->first += v->offset;
    if (buffer->dataset > 0 && range_length(buffer->array.held) * rows->stride < KEPT_OPEN_BYTES) {
        H5Dclose(buffer->dataset);
        buffer->dataset = H5I_INVALID_HID;
    }
    return STATUS_OK;
}

void row_buffer_close(row_buffer *buffer)
{
    array_close(&buffer->array);
    if (buffer->dataset > 0)
        H5Dclose(buffer->dataset);
    if (buffer->type > 0)
        H5Tclose(buffer->type);
    buffer->dataset = buffer->type = H5I_INVALID_HID;
}
