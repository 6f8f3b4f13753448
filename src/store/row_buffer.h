/* One HDF5 dataset as an array of rows. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "store/catalog.h"

typedef struct row_buffer {
    array_reader array; /* its element is one of the dataset's: all the members of a compound */
    const catalog *catalog;
    const char *path;
    bool is_transposed; /* rows run along the last axis, not the first */
    bool is_checked;    /* for absent data */
    hid_t type;         /* of an element in memory */
    hid_t dataset;      /* while it is open */
} row_buffer;

/* Sets the array's shape and chunks, and how it is read. */
void row_buffer_measure(row_buffer *buffer, hid_t dataset, hid_t creation);

/* Says that its elements have strings of variable length, which HDF5 allocates. */
void row_buffer_hold_strings(row_buffer *buffer);

/* Harmless when repeated. */
void row_buffer_close(row_buffer *buffer);
