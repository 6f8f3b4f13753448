/* Users' names, and lists of them, in a summary. */
#pragma once

#include "cli/wrap.h"

typedef struct {
    char text[1024];
} shown_name;

/* A name on one line, with "..." in place of what is past `most` columns. */
shown_name name_shown(const char *name, size_t most);

/* Prints that, and pads it to `width` columns. */
void name_print(FILE *out, const char *name, size_t most, size_t width);

/* The ending of a noun that follows this count. */
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* Whether two names differ only in a number, as x1 and x20 do. */
bool names_are_numbered_alike(const char *a, const char *b);

/* A list of items that is cut short after a few lines. With a label, it is a line of a summary. */
typedef struct {
    FILE *out;
    const char *label;
    size_t columns, shown, hidden;
} listing;

void listing_add(listing *l, const char *name, const char *detail);
void listing_end(const listing *l);
