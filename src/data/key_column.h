/* A column that says which rows belong together, or which are the latest. */
#pragma once

#include "formats/table/table.h"

/* Zeroed, it is no column. */
typedef struct {
    const char *name;
    bool is_ordered; /* so that a word is refused */
    size_t field;    /* in the table that it is bound to */
} key_column;

status key_column_bind(key_column *k, table *t);

/* A key for each row of the table's batch: a number, a date or a hash of other text; or NaN where
 * it is missing. It depends on the cell alone, so more rows or files change no key. */
status key_column_read(const key_column *k, table *t, const missing_marks *marks, double *keys);
