/* Takes chunks from HDF5 as they are stored, and undoes its gzip and shuffle filters. */
#include "store/inflater.h"

#include <hdf5.h>
#include <stdlib.h>

#include "base/memory.h"

#if FFNN_LIBDEFLATE
#include <libdeflate.h>

/* Smaller chunks are better read many at a time. */
enum { SMALLEST_CHUNK_BYTES = 4096 };

struct inflater {
    hid_t dataset;
    box chunk;
    size_t element_size;
    bool is_shuffled;
};

static bool holds_native_numbers(const inflater *i)
{
    hid_t stored = H5Dget_type(i->dataset), native = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    H5T_class_t class = H5Tget_class(stored);
    bool is_native = (class == H5T_INTEGER || class == H5T_FLOAT) && H5Tequal(stored, native) > 0 &&
                     H5Tget_size(stored) == i->element_size;
    H5Tclose(native);
    H5Tclose(stored);
    return is_native;
}

static H5Z_filter_t filter_at(hid_t creation, unsigned index)
{
    return H5Pget_filter2(creation, index, NULL, NULL, NULL, 0, NULL, NULL);
}

static bool find_chunks(inflater *i, const box *extent)
{
    hsize_t lengths[MOST_AXES] = {0}, chunk[MOST_AXES] = {0};
    hid_t creation = H5Dget_create_plist(i->dataset), space = H5Dget_space(i->dataset);
    int filters = H5Pget_nfilters(creation), rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    i->is_shuffled = filters == 2 && filter_at(creation, 0) == H5Z_FILTER_SHUFFLE;
    bool fits = filters == 1 + i->is_shuffled &&
                filter_at(creation, i->is_shuffled) == H5Z_FILTER_DEFLATE &&
                rank == (int)extent->rank && H5Pget_chunk(creation, MOST_AXES, chunk) == rank;
    H5Sclose(space);
    H5Pclose(creation);
    i->chunk.rank = extent->rank;
    for (size_t axis = 0; axis < extent->rank; axis++) {
        fits &= lengths[axis] == extent->count[axis];
        i->chunk.count[axis] = chunk[axis];
    }
    size_t elements = box_elements(&i->chunk);
    return fits && elements <= UINT32_MAX && elements * i->element_size >= SMALLEST_CHUNK_BYTES;
}

inflater *inflater_open(int64_t file, const char *dataset, const box *extent, size_t element_size)
{
    inflater *i = calloc(1, sizeof *i);
    if (!i)
        return NULL;
    *i = (inflater){H5Dopen2(file, dataset, H5P_DEFAULT), .element_size = element_size};
    if (i->dataset >= 0 && holds_native_numbers(i) && find_chunks(i, extent))
        return i;
    inflater_close(i);
    return NULL;
}

/* Into room->packed. A chunk that was never written, or that a filter passed over, is declined. */
static bool fetch(const inflater *i, inflater_room *room, const box *stored, size_t *size)
{
    hsize_t start[MOST_AXES], length = 0;
    for (size_t axis = 0; axis < stored->rank; axis++)
        start[axis] = stored->start[axis];
    uint32_t skipped = 0;
    if (H5Dget_chunk_storage_size(i->dataset, start, &length) < 0 || !length ||
        RESERVE(room->packed, room->packed_capacity, *size = length))
        return false;
#if H5_VERSION_GE(2, 0, 0)
    return H5Dread_chunk2(i->dataset, H5P_DEFAULT, start, &skipped, room->packed, size) >= 0 &&
           !skipped;
#else
    return H5Dread_chunk(i->dataset, H5P_DEFAULT, start, &skipped, room->packed) >= 0 && !skipped;
#endif
}

static inline __attribute__((always_inline)) void
interleave(size_t size, size_t count, const char *restrict from, char *restrict to)
{
    for (size_t element = 0; element < count; element++)
        for (size_t byte = 0; byte < size; byte++)
            to[element * size + byte] = from[byte * count + element];
}

/* The shuffle filter stores the first bytes of all elements, then the second bytes, and so on. */
static void unshuffle(size_t size, size_t count, const char *from, char *to)
{
    if (size == 2) /* compiled apart, so that each vectorises */
        interleave(2, count, from, to);
    else if (size == 4)
        interleave(4, count, from, to);
    else if (size == 8)
        interleave(8, count, from, to);
    else
        interleave(size, count, from, to);
}

bool inflater_read(const inflater *i, inflater_room *room, const box *stored, char *to)
{
    size_t count = box_elements(&i->chunk), size = count * i->element_size, packed_size = 0;
    if (!room->decompressor && !(room->decompressor = libdeflate_alloc_decompressor()))
        return false;
    if (RESERVE(room->packed, room->packed_capacity, size) ||
        RESERVE(room->unpacked, room->unpacked_capacity, size) ||
        !fetch(i, room, stored, &packed_size))
        return false;
    bool is_whole = box_elements(stored) == count;
    char *values = is_whole ? to : i->is_shuffled ? room->packed : room->unpacked;
    if (libdeflate_zlib_decompress(room->decompressor, room->packed, packed_size,
                                   i->is_shuffled ? room->unpacked : values, size, NULL))
        return false;
    if (i->is_shuffled)
        unshuffle(i->element_size, count, room->unpacked, values);
    if (is_whole)
        return true;
    strides in_chunk = box_strides(&i->chunk, NULL, i->element_size);
    strides in_box = box_strides(stored, NULL, i->element_size);
    box_copy(stored, i->element_size, values, &in_chunk, to, &in_box);
    return true;
}

void inflater_close(inflater *i)
{
    if (i && i->dataset >= 0)
        H5Dclose(i->dataset);
    free(i);
}

void inflater_room_free(inflater_room *room)
{
    libdeflate_free_decompressor(room->decompressor);
    free(room->packed);
    free(room->unpacked);
}

#else

inflater *inflater_open(int64_t file, const char *dataset, const box *extent, size_t element_size)
{
    (void)file, (void)dataset, (void)extent, (void)element_size;
    return NULL;
}

bool inflater_read(const inflater *i, inflater_room *room, const box *stored, char *to)
{
    (void)i, (void)room, (void)stored, (void)to;
    return false;
}

void inflater_close(inflater *i)
{
    (void)i;
}

void inflater_room_free(inflater_room *room)
{
    (void)room;
}

#endif
