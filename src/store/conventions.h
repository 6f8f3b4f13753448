/* What netCDF, MATLAB and pandas mean by their attributes. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "store/catalog.h"

/* Whether what is at this path is such a program's bookkeeping, not the user's data. */
bool conventions_hide(hid_t object, const char *path);

bool conventions_is_matlab(hid_t dataset);

/* Whether the group is one of MATLAB's sparse matrices, whose datasets are not columns. */
bool conventions_is_sparse(hid_t group);

/* Whether the netCDF library, or one that imitates it, wrote the file. */
bool conventions_is_netcdf(hid_t file);

/* Refuses a group that pandas wrote, whose datasets do not make up its table. */
status conventions_check_group(hid_t group, const char *file, const char *path);

/* Sets the packing of a dataset's variable, and whatever else its attributes say about it. */
void conventions_apply(hid_t dataset, catalog_options options, variable *v);
