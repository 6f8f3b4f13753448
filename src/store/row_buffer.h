/* One HDF5 dataset, and the consecutive rows of it that are in memory. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "base/sizes.h"
#include "store/catalog.h"

typedef struct row_buffer {
    const char *path;
    int rank;
    hsize_t extent[H5S_MAX_RANK];
    bool transposed;    /* rows run along the last axis, not the first */
    size_t rows;        /* in the dataset */
    size_t records;     /* dataset elements in a row */
    size_t record_size; /* bytes in one, in memory */
    size_t chunk_rows;  /* 1 unless the dataset is chunked */
    hid_t type;         /* of a record in memory */
    bool has_strings;   /* of variable length, which HDF5 allocates */

    bool in_use;
    hid_t dataset; /* while it is open */
    size_t capacity;
    range held;
    char *bytes;     /* [capacity][records] */
    char *as_stored; /* [records][rows held], when transposed */
} row_buffer;

static inline int row_buffer_row_axis(const row_buffer *s)
{
    return s->transposed ? s->rank - 1 : 0;
}

/* Harmless when repeated. */
void row_buffer_close(row_buffer *s);
