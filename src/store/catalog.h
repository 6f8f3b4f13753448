/* The variables in anybody's HDF5 file, each seen as rows of values. */
#pragma once

#include "base/memory.h"
#include "base/names.h"
#include "store/array_reader.h"
#include "store/packing.h"
#include "store/stamp.h"

enum { MOST_ROW_VALUES = 1 << 20, MOST_ROW_BYTES = 16 << 20 };

/* The rows of something that cannot be opened, and so may have any number. */
#define ROWS_UNKNOWN SIZE_MAX

/* A dataset, or one member of a compound dataset. */
typedef struct {
    const char *path;     /* with no leading slash; a member's ends in its name */
    const char *member;   /* or NULL */
    const char *shape;    /* such as "60000 x 28 x 28 uint8" */
    const char *obstacle; /* why it cannot be read, to follow its name; or NULL */
    size_t rows, width;
    element_type type;
    size_t size; /* bytes in a value */
    bool is_boolean;
    names labels;        /* an enumeration's names, */
    const double *codes; /* and the value of each */
    packing packing;
    char units[128];           /* or "" */
    size_t original;           /* the same for all the names of one variable */
    bool has_aliases;          /* links give it other names, which are variables too */
    struct row_buffer *buffer; /* shared by the members of one dataset; NULL if there is none */
    size_t offset;             /* bytes before it in a row of the row_buffer */
} variable;

typedef struct {
    bool transpose;    /* the last axis counts the rows; in MATLAB's arrays, the first then does */
    bool as_version_1; /* for a run or a model that ffnn 0.1.0 made: see docs/formats.md */
} catalog_options;

typedef struct {
    const char *path;
    catalog_options options;
    stamp stamp; /* empty unless ffnn wrote the file */
    variable *variables;
    size_t count, capacity;
    bool draws_on_other_files; /* by a link, a virtual dataset or external storage */
    int64_t file;
    array_room room;
    struct open_sources *sources; /* of the virtual datasets in use */
    pool memory;
} catalog;

bool catalog_is_hdf5(const char *path);

/* Whether an HDF5 file is netCDF-4. */
bool catalog_is_netcdf(const char *path);

/* Opens an HDF5 file that netCDF-C has open too, to look at how it is stored. 0 if that fails. */
int64_t catalog_open_beside(const char *path);
void catalog_close_beside(int64_t file);

/* Fills a zeroed catalog, which needs closing whatever happens. */
status catalog_open(catalog *c, const char *path, catalog_options options);
void catalog_close(catalog *c);

/* Refuses a variable with absent data, for which HDF5 would make values up. Parts that were never
 * written are let through if they read as missing, by its packing or as one of `missing`. */
status catalog_check(catalog *c, const variable *v, const names *missing);

/* Declares, before the first read, that a variable will be read: those in use share the memory. */
void catalog_use(catalog *c, const variable *v);

/* At least one row, starting at `row`. Valid until another part of the same dataset is read. */
status catalog_read(catalog *c, const variable *v, size_t row, stored_rows *rows);
