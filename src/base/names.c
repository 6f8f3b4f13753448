/* Lists of strings, with look-up by hash. */
#include "base/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"

/* The bucket that holds this text, or the empty one where it belongs. The hash is FNV-1a. */
static uint32_t *bucket_for(const names *n, const char *text, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3U;
    for (size_t at = hash ^ hash >> 32;; at++) {
        uint32_t *bucket = &n->buckets[at & (n->bucket_count - 1)];
        const char *item = *bucket ? n->items[*bucket - 1] : NULL;
        if (!item || (strnlen(item, length + 1) == length && memcmp(item, text, length) == 0))
            return bucket;
    }
}

static void index_item(names *n, size_t index)
{
    uint32_t *bucket = bucket_for(n, n->items[index], strlen(n->items[index]));
    if (!*bucket)
        *bucket = (uint32_t)index + 1;
}

static status grow_index(names *n)
{
    size_t bucket_count = size_max(16, 2 * n->bucket_count);
    uint32_t *buckets = bucket_count <= UINT32_MAX ? calloc(bucket_count, sizeof *buckets) : NULL;
    if (!buckets)
        return FAIL("out of memory for a list of %zu names", n->count);
    free(n->buckets);
    n->buckets = buckets;
    n->bucket_count = bucket_count;
    for (size_t i = 0; i < n->count; i++)
        index_item(n, i);
    return STATUS_OK;
}

size_t names_find_bytes(const names *n, const char *text, size_t length)
{
    uint32_t bucket = n->count ? *bucket_for(n, text, length) : 0;
    return bucket ? bucket - 1 : NAME_ABSENT;
}

size_t names_find(const names *n, const char *text)
{
    return names_find_bytes(n, text, strlen(text));
}

status names_add_bytes(names *n, const char *text, size_t length)
{
    TRY(RESERVE(n->items, n->capacity, n->count + 1));
    if (2 * (n->count + 1) > n->bucket_count)
        TRY(grow_index(n));
    n->items[n->count] = strndup(text, length);
    if (!n->items[n->count])
        return FAIL("out of memory for a name of %zu bytes", length);
    index_item(n, n->count++);
    return STATUS_OK;
}

status names_add(names *n, const char *text)
{
    return names_add_bytes(n, text, strlen(text));
}

status names_add_all(names *n, const names *from)
{
    for (size_t i = 0; i < from->count; i++)
        TRY(names_add(n, from->items[i]));
    return STATUS_OK;
}

void names_free(names *n)
{
    for (size_t i = 0; i < n->count; i++)
        free(n->items[i]);
    free(n->items);
    free(n->buckets);
    *n = (names){0};
}

/* Levenshtein distance, blind to letter case, between the starts of two strings. */
static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1], length = strnlen(b, LONGEST);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t replaced = diagonal + differ;
            diagonal = row[j + 1];
            row[j + 1] = size_min(replaced, size_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[length];
}

const char *names_nearest(const names *candidates, const char *typed)
{
    const char *nearest = NULL;
    size_t least = strlen(typed) / 3 + 2;
    for (size_t i = 0; i < candidates->count; i++) {
        size_t distance = edit_distance(typed, candidates->items[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates->items[i];
        }
    }
    return nearest;
}

names_text names_describe(const names *n, size_t most)
{
    enum { ROOM_FOR_ENDING = 40 };
    names_text d = {""};
    size_t used = 0, shown = 0;
    for (; shown < size_min(n->count, most); shown++) {
        if (used + strlen(n->items[shown]) + ROOM_FOR_ENDING > sizeof d.text)
            break;
        used += (size_t)snprintf(d.text + used, sizeof d.text - used, "%s%s", shown ? ", " : "",
                                 n->items[shown]);
    }
    if (shown < n->count)
        snprintf(d.text + used, sizeof d.text - used, " and %zu more", n->count - shown);
    return d;
}
