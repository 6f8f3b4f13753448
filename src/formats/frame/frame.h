/* A table that a caller holds in memory. With one in `data_options`, table_open reads it in place
 * of a file, so its columns get their kinds, roles and levels as a file's do.
 * ffnn/native.py mirrors both structs. */
#pragma once

#include "formats/table/table.h"

typedef struct {
    const char *name;
    const char *obstacle; /* as in `field`, or NULL */
    field_kind kind;      /* dates are seconds since 1970, and booleans 0 or 1; NaN is missing */
    element_type type;
    const char *values;              /* for text, int64 indices of its texts; -1 is missing */
    size_t width;                    /* values in a row */
    size_t row_stride, value_stride; /* in bytes */

    const char *texts;     /* UTF-8, with a NUL after each */
    const int64_t *starts; /* [text_count + 1], within those */
    size_t text_count;
    bool is_categorical; /* the caller's type says so */
} frame_column;

typedef struct frame {
    const char *name;
    frame_column *columns;
    size_t count, rows;
    bool is_arrays; /* as in `table` */

    /* A large frame comes in parts. `fetch` makes the columns hold the part that starts at `row`,
     * which is 0 or the end of the last part. It is NULL if they hold all the rows. */
    range held;
    status (*fetch)(size_t row);

    bool gives_cells; /* as a CSV file would: what is not a finite number is known by its text */
} frame;

static inline span frame_text(const frame_column *c, size_t index)
{
    return (span){c->texts + c->starts[index],
                  (size_t)(c->starts[index + 1] - c->starts[index] - 1)};
}

/* The first value of the batch, in a table that reads a frame. */
const char *frame_batch(const table *t, size_t field);
