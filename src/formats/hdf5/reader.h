/* An HDF5 file as a table: what its reader shares with the reader of prepared datasets. */
#pragma once

#include "formats/table/table.h"
#include "store/catalog.h"

/* Where a field's values are. */
typedef struct {
    const variable *variable;
    size_t element;    /* the first of the variable's values in a row that is the field's */
    names levels;      /* the texts that its values are indices of, in a prepared dataset */
    stored_rows batch; /* starting at that element */
} hdf5_source;

typedef struct {
    table table;
    catalog catalog;
    hdf5_source *sources; /* one for each field */
    size_t source_count, source_capacity;
    size_t begun_count; /* of the fields in use, those that the catalog knows of */
} hdf5_table;

/* Adds a field of `f.width` values, starting at `element` of the variable. */
status hdf5_table_add(hdf5_table *h, field f, const variable *v, size_t element);

/* Adds the whole variable, under a name. */
status hdf5_table_add_variable(hdf5_table *h, const variable *v, const char *name);
