/* Lists of strings, with look-up by hash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

#define NAME_ABSENT SIZE_MAX

/* A zeroed list is empty. It owns its strings. */
typedef struct {
    char **items;
    size_t count, capacity;
    uint32_t *buckets; /* open addressing: an item's index + 1, or 0 */
    size_t bucket_count;
} names;

/* The index of the first item equal to the `length` bytes at `text`, or NAME_ABSENT. */
size_t names_find_bytes(const names *n, const char *text, size_t length);
size_t names_find(const names *n, const char *text);

/* Appends a copy, even of a string that is there already. */
status names_add_bytes(names *n, const char *text, size_t length);
status names_add(names *n, const char *text);
status names_add_all(names *n, const names *from);
void names_free(names *n);

/* The candidate that `typed` is most likely a misspelling of, or NULL. */
const char *names_nearest(const names *candidates, const char *typed);

typedef struct {
    char text[1024];
} names_text;

/* "a, b, c", ending in "and 12 more" past `most` items or when there is no more room. */
names_text names_describe(const names *n, size_t most);
