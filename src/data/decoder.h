/* Turns a table's batch into raw rows, by the kinds of the wanted columns. */
#pragma once

#include "data/binding.h"

/* A column's levels, each in the one spelling that all its other spellings lead to. */
typedef struct {
    names spelled;
    size_t fewest_letters; /* in a text whose letter case is ignored */
} loose_levels;

/* A zeroed decoder needs only its `marks`. It serves one list of columns, in any table. */
typedef struct {
    const missing_marks *marks;
    bool refuses_unknown; /* categories, as it must for labels */
    bool marks_unknown;   /* booleans too, as CATEGORY_UNKNOWN and not as missing */
    size_t unknown_count;
    loose_levels *loose; /* for each column; made on demand */
    size_t column_count;
} decoder;

/* Fills `rows`, [t->count][b->wanted->width]. */
status decoder_run(decoder *d, table *t, const binding *b, double *rows);
void decoder_free(decoder *d);
