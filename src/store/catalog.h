/* The variables in anybody's HDF5 file, each seen as rows of values. */
#pragma once

#include "base/memory.h"
#include "base/names.h"
#include "store/element.h"
#include "store/stamp.h"

enum { MOST_ROW_VALUES = 1 << 20, MOST_FILLS = 8 };

/* netCDF's conventions: a stored value that is a fill or lies outside [low, high] is missing,
 * and any other stands for value * scale + offset. */
typedef struct {
    bool applies;
    double scale, offset, low, high;
    double fills[MOST_FILLS];
    size_t fill_count;
} packing;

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
    char epoch[64]; /* the units of a netCDF time, such as "days since 2000-01-01", or "" */
    struct row_buffer *buffer; /* shared by the members of one dataset */
    size_t offset;             /* bytes before it in a row of the row_buffer */
} variable;

typedef struct {
    const char *path;
    stamp stamp; /* empty unless ffnn wrote the file */
    variable *variables;
    size_t count, capacity;
    size_t row_bytes; /* in a row of all the buffers in use */
    int64_t file;
    bool transpose;
    pool memory;
} catalog;

bool catalog_is_hdf5(const char *path);

/* Fills a zeroed catalog, which needs closing whatever happens. MATLAB's arrays are always
 * transposed; `transpose` asks the same for the others. */
status catalog_open(catalog *c, const char *path, bool transpose);
void catalog_close(catalog *c);

/* Declares, before the first read, that a variable will be read: those in use share the memory. */
void catalog_use(catalog *c, const variable *v);

/* Rows in memory. The values of a row are adjacent, but may be unaligned. */
typedef struct {
    const char *first;
    size_t stride; /* bytes from row to row */
    size_t count;
} stored_rows;

/* At least one row, starting at `row`. Valid until another part of the same dataset is read. */
status catalog_read(catalog *c, const variable *v, size_t row, stored_rows *rows);
