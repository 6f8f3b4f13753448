/* Gives a new netCDF file the grid of the files that were read, and the dimensions of columns. */
#pragma once

#include "formats/netcdf/grid_file.h"

/* One of several tables, or NULL past the last. It is valid until the next call. */
typedef status table_at(void *context, size_t index, table **t);

/* Defines the rows' dimensions, and copies their coordinates. Several tables are joined along the
 * first dimension, and must agree in the others. Rows with no grid lie along one called `row`. */
status grid_copy_rows(grid_file *g, table_at *open, void *context);

/* The shape of a column's variable, with its own dimensions defined, in the order of training. */
status grid_copy_column(grid_file *g, const column *c, grid_variable *v);

/* Whether a field has a measurement of its own in each row, as coordinates do not. */
bool grid_is_measured(const table *t, size_t index);
