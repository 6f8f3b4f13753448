/* Finds the datasets in an HDF5 file, through links of every kind. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "store/catalog.h"

typedef struct {
    const char *path;     /* in the catalog's memory */
    const char *obstacle; /* why there is no dataset to read here, or NULL */
    hid_t dataset;
    size_t first_variable; /* the catalog's count when it was first found, under whatever name */
} found_object;

/* Hands each to `add`, depth first and in the order of their names. */
status walk_file(catalog *c, status (*add)(catalog *c, const found_object *o));

/* Why the HDF5 call just made could not open something, to follow its name. That is `otherwise`,
 * unless HDF5 met a format that it does not know. */
const char *walk_explain_failure(const char *otherwise);
