/* A struct's fields as the members of a JSON object, by a table. */
#pragma once

#include "store/archive.h"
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

/* Writes or reads a JSON value as a text. One that cannot be parsed is read as NULL. */
status archive_json(archive *a, const char *name, json_t **value);

/* Writes or reads entries, none of them a text, as one item of an archive. */
status entries_exchange(const stored_entry *entries, archive *a, const char *name, void *fields);
