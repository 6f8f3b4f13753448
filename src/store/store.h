/* HDF5 as a whole. */
#pragma once

#include "base/status.h"

/* Sets HDF5 up for a program of ours, before any other HDF5 call and before MPI starts.
 * The library never calls it: there, HDF5's settings belong to the caller. */
status store_start(void);

/* For a process that HDF5's settings belong to: does work that uses HDF5 while no archive is being
 * read or written, and with HDF5 silent. The work must use no archive itself. */
status store_borrow(status (*work)(void *context), void *context);
