/* HDF5 as a whole. */
#pragma once

/* The version of every file format that this build writes, and the newest that it reads. */
enum { STORE_FORMAT_VERSION = 1 };

/* Ends the refusal of a file with a later version. */
#define STORE_NEWER_ADVICE "use a newer ffnn"

/* Sets HDF5 up for a program of ours, before any other HDF5 call and before MPI starts.
 * The library never calls it: there, HDF5's settings belong to the caller. */
void store_start(void);
