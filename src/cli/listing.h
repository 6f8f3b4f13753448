/* Lists in a summary. */
#pragma once

#include <stdio.h>

enum { LISTING_INDENT = 10 };

/* A labelled list of items that wraps, and is cut short after a few lines. */
typedef struct {
    FILE *out;
    const char *label;
    int at, lines;
    size_t shown, hidden;
} listing;

void listing_add(listing *l, const char *name, const char *detail);
void listing_end(const listing *l);
