/* A netCDF file as a table: what the parts of its reader, and the writer of grids, share. */
#pragma once

#include "formats/netcdf/row_dimensions.h"

/* Where a field's values are. */
typedef struct {
    netcdf_variable *variable;
    size_t *picks;   /* for each of the field's values, its place in the variable's row; or NULL */
    bool is_element; /* of a block, as in x[3] */
    stored_rows batch;
    char *repeated; /* room for a batch, if the variable lacks some of the rows' dimensions */
} netcdf_source;

typedef struct {
    table table;
    netcdf_file file;
    row_dimensions rows;
    netcdf_source *sources; /* one for each field */
    size_t source_capacity;
} netcdf_table;

/* The reader's `describe` and `conform`. */
status netcdf_describe(table *t, size_t index, json_t *layout);
status netcdf_conform(table *t, size_t index, const column *wanted, range values);

/* The first value of each row, masked and unpacked. */
void netcdf_widen(const netcdf_variable *v, stored_rows rows, double *to);
