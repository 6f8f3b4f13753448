/* HDF5 as a whole. */
#pragma once

/* Sets HDF5 up for a program of ours, before any other HDF5 call and before MPI starts.
 * The library never calls it: there, HDF5's settings belong to the caller. */
void store_start(void);
