/* A netCDF file's variables, and what the CF conventions say of each. */
#pragma once

#include <netcdf.h>

#include "base/names.h"
#include "formats/table/calendar.h"
#include "store/absence.h"
#include "store/array_reader.h"

typedef struct {
    const char *name;
    size_t length;
} dimension;

typedef struct netcdf_file netcdf_file;

typedef struct {
    array_reader array; /* once the rows' dimensions are known */
    netcdf_file *file;
    int group, id;
    const char *path, *name; /* with its groups, and without */
    const char *obstacle;    /* why it cannot be read, to follow its name; or NULL */
    const char *unsuited;    /* why it is no input unless it is asked for, or NULL */
    size_t rank;
    dimension *dimensions; /* without the length of a text */
    nc_type stored_type;
    element_type type;
    size_t size; /* bytes in a value */
    packing packing;
    const char *units; /* or NULL */
    bool is_boolean;
    bool is_coordinate; /* it says where values are: a coordinate or a map projection */
    bool is_time;
    time_units time;
    double *codes; /* of an enumeration's or a flag's classes */
    size_t code_count;
    names labels; /* one for each code, or none */
} netcdf_variable;

struct netcdf_file {
    const char *path;
    int descriptor, id;
    bool is_hdf5;
    int64_t storage; /* then the same file through HDF5, once a variable is in use; or 0 */
    netcdf_variable *variables;
    size_t count, capacity;
    array_room room;
    open_sources *sources;
    pool memory;
};

/* netCDF-C takes some names for addresses on the network. So it never sees a user's name for a
 * file, only this name for one that is open already. */
typedef struct {
    char text[32];
} local_name;
local_name netcdf_local_name(int descriptor);

/* Fills a zeroed file, which needs closing whatever happens. */
status netcdf_open(netcdf_file *f, const char *path);
void netcdf_close(netcdf_file *f);

/* Refuses a netCDF-3 file that is shorter than its header says. netCDF-C would read zeros. */
status netcdf_check_length(int descriptor, const char *path);

/* An attribute's text in the file's memory, or NULL. */
const char *netcdf_text(const netcdf_variable *v, const char *attribute);

/* Fills in a variable from its type and attributes. */
status netcdf_interpret(netcdf_variable *v);

/* The variable that gives a dimension's coordinates, as seen from `v`, or NULL. */
const netcdf_variable *netcdf_coordinates(const netcdf_variable *v, dimension d);

/* The first of a variable's axes along a dimension, or NAME_ABSENT. */
size_t netcdf_axis(const netcdf_variable *v, const char *name);

/* Sets up `v->array`, once its `order` and `row_rank` are set. */
void netcdf_shape_array(netcdf_variable *v);

/* Gets ready to read a variable, or refuses it for absent data. */
status netcdf_use(netcdf_variable *v, const names *missing);
