/* What users say about their files: which columns to use, and how the text is written. */
#pragma once

#include "base/option.h"
#include "model/features/schema.h"

typedef enum { DATE_ORDER_UNKNOWN, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST } date_order;

extern const char *const date_order_names[];

/* For a model or run of ffnn 0.1.0, files are read by that version's rules. A run even keeps the
 * rows that it misread, so that its data stays the same. */
typedef enum { READ_AS_TODAY, READ_FOR_VERSION_1_MODEL, READ_FOR_VERSION_1_RUN } reading_rules;

/* How a file was written. Zero is unknown. */
typedef struct {
    char delimiter, decimal;
    date_order date_order;
    size_t first_year;
    size_t unit_rows; /* that were skipped below the header */
    bool is_headerless, is_transposed;
    char encoding[40];
} text_style;

/* Zeroed, it asks for every default. */
typedef struct {
    names target, features, ignore, categorical, numeric;
    char *weight;
    names missing, not_missing;
    bool transpose, header, no_header;
    char *delimiter, *decimal, *encoding;
    date_order date_order;
    size_t first_year;
    text_style usual;    /* that of the training files, which settles what a file leaves open */
    char *labels;        /* the IDX file of labels that goes with IDX images */
    const names *origin; /* what the file was converted from, for messages; borrowed, or NULL */
    struct frame *frame; /* read in place of any file (formats/frame); borrowed, or NULL */
    names row_dims;
    const schema *wanted; /* the columns that will be read, once they are known; borrowed */
    reading_rules rules;
    bool needs_grid; /* the rows' dimensions will be asked for */
} data_options;

/* --target, --features, --ignore, --categorical, --numeric and --weight. */
extern const option data_column_options[];

/* The rest: how to read a file, whatever is done with it. */
extern const option data_format_options[];

/* Fills zeroed options with a deep copy, which needs freeing whatever happens. */
status data_options_copy(data_options *to, const data_options *from);
void data_options_free(data_options *options);
