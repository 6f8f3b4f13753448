/* The layout of the HDF5 dataset that conversion writes. docs/formats.md describes it. */
#pragma once

#include "formats/hdf5/reader.h"
#include "store/table_writer.h"

/* How a column of a CSV file is stored. */
typedef enum {
    STORED_NUMBER,
    STORED_DATE,
    STORED_CODE, /* an index into its levels */
    STORED_TEXT  /* too varied for that, and so a dataset of strings */
} storage;

/* Numbers and dates are both stored as their values. */
static inline bool storage_has_text(storage s)
{
    return s == STORED_CODE || s == STORED_TEXT;
}

typedef struct {
    storage storage;
    const names *levels;
    size_t present; /* rows that have a code */
    size_t text;    /* the writer's dataset of its strings */
} prepared_column;

/* Adds the datasets that will take the rows: each column's `text`, and the matrix of values. That
 * either grows, or is reserved as by table_writer_reserve. */
status prepared_add_texts(table_writer *w, prepared_column *list, size_t count);
status prepared_add_values(table_writer *w, size_t width, size_t *index);
status prepared_reserve_values(table_writer *w, size_t rows, size_t width, size_t *offset);

/* Says what the columns are, once their rows are written. */
status prepared_end_columns(table_writer *w, const prepared_column *list,
                            const names *column_names);

status prepared_write_choices(table_writer *w, const data_options *options);

/* Gives a table, whose catalog is open, its fields and the choices recorded. */
status prepared_read(hdf5_table *h);
