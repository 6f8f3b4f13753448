/* An HDF5 file whose datasets grow as rows arrive. It appears whole or not at all. */
#pragma once

#include "base/names.h"
#include "base/span.h"
#include "store/element.h"
#include "store/stamp.h"

enum { MOST_ROW_AXES = 7 };

typedef struct table_writer table_writer;

/* The shape of one row: no axes for a single value. */
typedef struct {
    size_t axes, extent[MOST_ROW_AXES];
} row_shape;

/* Refuses to replace one of our files in another format. It needs closing whatever happens. */
status table_writer_create(const char *path, const own_format *format, table_writer **created);

/* Adds an empty dataset, and the groups on its path. Text is ELEMENT_STRING, in UTF-8. */
status table_writer_add(table_writer *w, const char *path, element_type type, row_shape shape,
                        size_t *index);

/* The same for strings of a fixed size, which are much faster to write and to read. */
status table_writer_add_chars(table_writer *w, const char *path, size_t size, size_t *index);

/* Adds a whole matrix of doubles that is not written yet. Its values belong in the file from byte
 * `*offset` on, in C order, and any process may put them there once the file is sealed. */
status table_writer_reserve(table_writer *w, const char *path, size_t rows, size_t width,
                            size_t *offset);

status table_writer_append(table_writer *w, size_t index, const void *rows, size_t count);

/* Appends strings that `text_at` gives one after another, each valid until the next. */
status table_writer_append_texts(table_writer *w, size_t index,
                                 span (*text_at)(void *context, size_t row), void *context,
                                 size_t count);

/* Adds a whole dataset of strings. */
status table_writer_write_names(table_writer *w, const char *path, const names *texts);

/* Ends all writing through HDF5, and gives the path that the file has until it is committed. */
status table_writer_seal(table_writer *w, const char **draft);

status table_writer_commit(table_writer *w);

/* Discards the file unless it was committed. `w` may be NULL. */
void table_writer_close(table_writer *w);
