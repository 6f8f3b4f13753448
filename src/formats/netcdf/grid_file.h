/* A new netCDF file whose variables are written as rows. It appears whole or not at all. */
#pragma once

#include "formats/netcdf/row_dimensions.h"
#include "store/file.h"

typedef struct {
    const char *name;
    int id;
    box whole; /* the dimensions that count its rows, then those within a row */
    size_t row_rank;
    int dimensions[MOST_AXES]; /* likewise */
    size_t order[MOST_AXES];   /* where each of those is in the file */
    nc_type type;
} grid_variable;

typedef struct {
    atomic_file place;
    int descriptor, id;
    names taken; /* by variables and dimensions */

    /* What all rows lie on: the inputs' dimensions, or with no grid, one that has no end. */
    row_dimensions rows;
    grid_variable shape;
    const char *coordinates; /* the attribute that names those without a dimension of their own */
    const char *projection;  /* the variable that describes the map, or NULL */

    char *arranged;
    size_t arranged_capacity;
    pool memory;
} grid_file;

/* Fills a zeroed file, which needs closing whatever happens. */
status grid_file_create(grid_file *g, const char *path);

/* The failure for an error of netCDF-C's, or STATUS_OK for none. */
status grid_file_check(const grid_file *g, int error);

/* Takes a name that netCDF allows, as near to `wanted` as is free. */
status grid_file_name(grid_file *g, const char *wanted, const char **name);

/* Defines the dimensions in g->rows, and sets g->shape. */
status grid_file_add_rows(grid_file *g);

/* Defines a variable whose name, shape and type are set. */
status grid_file_add(grid_file *g, grid_variable *v);

/* An attribute, unless `text` is NULL. */
status grid_file_label(grid_file *g, int variable, const char *attribute, const char *text);

/* Writes rows that are laid out densely, in the variable's own type. */
status grid_file_write(grid_file *g, const grid_variable *v, range rows, const void *values);

status grid_file_commit(grid_file *g);
void grid_file_close(grid_file *g);
