/* An HDF5 file whose datasets grow as rows arrive. It appears whole or not at all. */
#pragma once

#include "base/names.h"
#include "store/element.h"

enum { MOST_ROW_AXES = 7 };

typedef struct journal journal;

/* The shape of one row: no axes for a single value. */
typedef struct {
    size_t axes, extent[MOST_ROW_AXES];
} row_shape;

/* The journal needs closing whatever happens. */
status journal_create(const char *path, const char *format, journal **created);

/* Adds an empty dataset, and the groups on its path. Text is ELEMENT_STRING, in UTF-8. */
status journal_add(journal *j, const char *path, element_type type, row_shape shape, size_t *index);
status journal_append(journal *j, size_t index, const void *rows, size_t count);

/* Adds a whole dataset of strings. */
status journal_write_names(journal *j, const char *path, const names *texts);

status journal_commit(journal *j);

/* Discards the file unless it was committed. `j` may be NULL. */
void journal_close(journal *j);
