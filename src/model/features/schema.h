/* The named columns that a model takes and predicts, and what their raw values mean. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/names.h"

/* A raw value is a double, and NaN when it is missing. */
typedef enum {
    COLUMN_NUMBER,
    COLUMN_BOOLEAN,  /* 0 or 1; `levels` has the two spellings that the data used */
    COLUMN_DATE,     /* seconds since 1970-01-01 00:00 UTC */
    COLUMN_CATEGORY, /* an index into `levels`, or CATEGORY_UNKNOWN */
} column_kind;

extern const char *const column_kind_names[];

enum { CATEGORY_UNKNOWN = -1, MOST_COLUMN_FILLS = 8 };

typedef struct {
    char *name; /* UTF-8, as are the levels */
    column_kind kind;
    size_t width;   /* values in a row: more than 1 for a block of numbers or booleans */
    bool is_bytes;  /* stored as 8-bit integers, as pixels are */
    bool is_labels; /* numbers that name classes however many they are, as IDX labels do */
    names levels;   /* sorted: by value if all are numbers, else by bytes */
    json_t *layout; /* its units and dimensions, if its file had any; shared, and never changed */
    /* Finite numbers that its files mark a missing value with. A model's are in its featuriser. */
    double fills[MOST_COLUMN_FILLS];
    size_t fill_count;
} column;

/* A block of bytes, large enough to be a picture rather than a few small measurements. */
static inline bool column_is_image(const column *c)
{
    return c->is_bytes && c->width >= 64;
}

/* A row holds the columns' values side by side, in order. A zeroed list is empty. */
typedef struct {
    column *items;
    size_t count, capacity;
    size_t width; /* values in a row */
} columns;

typedef struct {
    columns inputs, targets;

    /* How the training files were read, which is how later ones are. */
    names missing, not_missing; /* what the options of those names said */
    names reading;              /* how the text was written, such as "date-order=dmy" */
    bool is_version_1; /* ffnn 0.1.0 made it, and files are still read for it as they were then */
} schema;

/* Appends a deep copy. */
status columns_add(columns *list, const column *c);

void columns_remove(columns *list, size_t index);

/* The column that holds one of a row's values. */
const column *columns_holding(const columns *list, size_t value);

/* Appends a name for each value in a row: a column's own, or `name[i]` within a block. */
status columns_name_values(const columns *list, names *value_names);

status schema_copy(schema *to, const schema *from);

/* Whether the rows of one can stand for the other's: the same widths, and as many categories. */
bool schema_fits(const schema *a, const schema *b);
void schema_free(schema *s);
