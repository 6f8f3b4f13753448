/* An HDF5 file whose datasets grow as rows arrive. It appears whole or not at all. */
#pragma once

#include "base/names.h"
#include "base/span.h"
#include "store/element.h"

enum { MOST_ROW_AXES = 7 };

typedef struct journal journal;

/* The shape of one row: no axes for a single value. */
typedef struct {
    size_t axes, extent[MOST_ROW_AXES];
} row_shape;

/* Refuses to replace one of our files in another format. It needs closing whatever happens. */
status journal_create(const char *path, const char *format, journal **created);

/* Adds an empty dataset, and the groups on its path. Text is ELEMENT_STRING, in UTF-8. */
status journal_add(journal *j, const char *path, element_type type, row_shape shape, size_t *index);

/* The same for strings of a fixed size, which are much faster to write and to read. */
status journal_add_chars(journal *j, const char *path, size_t size, size_t *index);

status journal_append(journal *j, size_t index, const void *rows, size_t count);

/* Appends strings that `text_at` gives one after another, each valid until the next. */
status journal_append_texts(journal *j, size_t index, span (*text_at)(void *context, size_t row),
                            void *context, size_t count);

/* Adds a whole dataset of strings. */
status journal_write_names(journal *j, const char *path, const names *texts);

status journal_commit(journal *j);

/* Discards the file unless it was committed. `j` may be NULL. */
void journal_close(journal *j);
