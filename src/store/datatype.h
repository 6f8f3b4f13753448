/* How the values of an HDF5 datatype are held in memory. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "store/catalog.h"

/* Sets the variable's type, size, width and labels, and gives the datatype to read it as, which
 * the caller closes. What is neither numbers nor text gets an obstacle, and no datatype. */
status datatype_describe(pool *p, hid_t stored, variable *v, hid_t *in_memory);

/* A new datatype for numbers of any kind but float16, or for ELEMENT_STRING. */
hid_t datatype_of_element(element_type type);
