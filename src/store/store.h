/* HDF5 as a whole. */
#pragma once

#include "store/stamp.h"

/* Sets HDF5 up for a program of ours, before any other HDF5 call and before MPI starts.
 * The library never calls it: there, HDF5's settings belong to the caller. */
status store_start(void);

/* For a host program such as Python, whose HDF5 settings are not ours to change: does work that
 * uses HDF5, with HDF5 silent, while no archive is being read or written. The work must use no
 * archive itself. */
status store_borrow(status (*work)(void *context), void *context);

/* A slip of the hand must not cost a model or a checkpoint: refuses a path that holds one of our
 * files in another format, and with `any_hdf5` also a user's own HDF5 file. */
status store_protect_other_formats(const char *path, const own_format *format, bool any_hdf5);
