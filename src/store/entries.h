/* A struct's fields as the members of a JSON object, by a table. */
#pragma once

#include "store/json.h"

/* An optional entry that a file lacks is zero. So a new entry must be optional, and its zero must
 * suit a run that was stored without it. A table ends with {0}. */
typedef struct {
    const char *name;
    enum {
        ENTRY_HASH,
        ENTRY_COUNT,
        ENTRY_CHOICE,
        ENTRY_FLAG,
        ENTRY_REAL,
        ENTRY_TEXT,
        ENTRY_JSON
    } kind;
    size_t offset;
    bool is_optional;
} stored_entry;

void entries_to_json(const stored_entry *entries, const void *from, json_t *object);

/* Returns false if one is absent or of the wrong type. Texts belong to `memory`. */
bool entries_from_json(const stored_entry *entries, const json_t *object, pool *memory, void *to);
