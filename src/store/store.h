/* HDF5 as a whole. */
#pragma once

#include "base/status.h"

/* Sets HDF5 up for a program of ours, before any other HDF5 call and before MPI starts.
 * The library never calls it: there, HDF5's settings belong to the caller. */
status store_start(void);
