/* What all of our HDF5 files share: atomic creation and the format stamp.
 * Only src/store includes this, and with it <hdf5.h>. */
#pragma once

#include <hdf5.h>

#include "store/file.h"
#include "store/stamp.h"

typedef struct {
    hid_t file;
    atomic_file place;
    byte_buffer image; /* of a draft in memory, once it is closed. The caller frees its bytes */
} container;

/* Starts a draft, with the stamp as its root attributes. With no path, it is in memory. */
status container_create(container *c, const char *path, const stamp *s);

/* Closes the draft, whose objects must all be closed. */
status container_close(container *c);

/* Discards the draft. Harmless after a commit or a failed creation. */
void container_abandon(container *c);

/* Opens any HDF5 file to read. Negative on failure, with errno at ENOMEM if memory is short. */
hid_t container_open_with(const char *path, hid_t access);

/* Opens a file to read, or in its place its bytes, which are not copied. Negative on failure. */
hid_t container_open(const char *path, const byte_buffer *image);

/* The failure for an HDF5 write that just went wrong, with the system's reason. */
status container_write_failure(const container *c);

/* Leaves the stamp empty for a file that is not one of ours, and refuses one that is damaged. */
status container_read_stamp(hid_t file, const char *path, stamp *s);
