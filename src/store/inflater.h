/* Unpacks a dataset's gzip chunks with libdeflate, which takes under half the time of HDF5's zlib.
 * It is only a short cut: whatever it turns down, HDF5 reads or refuses. */
#pragma once

#include <stdint.h>

#include "store/box.h"

typedef struct inflater inflater;

/* Buffers for the inflaters of one file. Zeroed, it is empty. */
typedef struct {
    struct libdeflate_decompressor *decompressor;
    char *packed, *unpacked;
    size_t packed_capacity, unpacked_capacity;
} inflater_room;

/* NULL unless the dataset has this extent, and is stored as gzip chunks of this machine's numbers
 * of this size; and in a build without libdeflate. */
inflater *inflater_open(int64_t file, const char *dataset, const box *extent, size_t element_size);

/* Reads a box that starts where a chunk does and lies within it, densely. False if it could not. */
bool inflater_read(const inflater *i, inflater_room *room, const box *stored, char *to);

/* `i` may be NULL. */
void inflater_close(inflater *i);
void inflater_room_free(inflater_room *room);
