/* What netCDF, MATLAB and pandas mean by their attributes. Private to src/store. */
#pragma once

#include <hdf5.h>

#include "store/catalog.h"

/* Whether the dataset at this path is such a program's bookkeeping, not the user's data. */
bool conventions_hide(hid_t dataset, const char *path);

bool conventions_transpose(hid_t dataset);

/* Refuses a group that pandas wrote, whose datasets do not make up its table. */
status conventions_check_group(hid_t group, const char *file, const char *path);

/* Sets the packing of a dataset's variable, and whatever else its attributes say about it. */
void conventions_apply(hid_t dataset, variable *v);
