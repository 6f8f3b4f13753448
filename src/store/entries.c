/* A struct's fields as the members of a JSON object. */
#include "store/entries.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* NULL for a text or a JSON value that is not set. */
static json_t *entry_to_json(const stored_entry *f, const void *field)
{
    switch (f->kind) {
    case ENTRY_HASH:
        return json_sprintf("%016" PRIx64, *(const uint64_t *)field);
    case ENTRY_COUNT:
        return json_integer((json_int_t) * (const size_t *)field);
    case ENTRY_CHOICE:
        return json_integer(*(const int *)field);
    case ENTRY_FLAG:
        return json_integer(*(const bool *)field);
    case ENTRY_REAL:
        return json_real(*(const double *)field);
    case ENTRY_TEXT:
        return json_string(*(const char *const *)field);
    case ENTRY_JSON:
        break;
    }
    return json_incref(*(json_t *const *)field);
}

void entries_to_json(const stored_entry *entries, const void *from, json_t *object)
{
    for (const stored_entry *f = entries; f->name; f++)
        json_object_set_new(object, f->name, entry_to_json(f, (const char *)from + f->offset));
}

static bool entry_from_json(const stored_entry *f, json_t *value, pool *memory, void *field)
{
    json_int_t whole = json_is_integer(value) ? json_integer_value(value) : -1;
    const char *text = json_string_value(value);
    switch (f->kind) {
    case ENTRY_HASH:
        *(uint64_t *)field = text ? strtoull(text, NULL, 16) : 0;
        return text;
    case ENTRY_COUNT:
        *(size_t *)field = (size_t)whole;
        return whole >= 0;
    case ENTRY_CHOICE:
        *(int *)field = (int)whole;
        return whole >= 0 && whole <= INT_MAX;
    case ENTRY_FLAG:
        *(bool *)field = whole > 0;
        return whole >= 0;
    case ENTRY_REAL:
        *(double *)field = json_number_value(value);
        return json_is_number(value);
    case ENTRY_TEXT:
        return text && pool_format(memory, field, "%s", text) == STATUS_OK;
    case ENTRY_JSON:
        break;
    }
    return (*(json_t **)field = json_incref(value));
}

bool entries_from_json(const stored_entry *entries, const json_t *object, pool *memory, void *to)
{
    for (const stored_entry *f = entries; f->name; f++) {
        json_t *value = json_object_get(object, f->name);
        if (value ? !entry_from_json(f, value, memory, (char *)to + f->offset) : !f->is_optional)
            return false;
    }
    return true;
}

status archive_json(archive *a, const char *name, json_t **value)
{
    pool scratch = {0};
    const char *text = NULL;
    bool writes = archive_is_writing(a);
    status s = writes ? json_to_text(json_incref(*value), JSON_EXACT, &scratch, &text) : STATUS_OK;
    if (s == STATUS_OK)
        s = archive_text(a, name, &scratch, &text);
    if (s == STATUS_OK && !writes)
        *value = json_loads(text, 0, NULL);
    pool_free(&scratch);
    return s;
}

status entries_exchange(const stored_entry *entries, archive *a, const char *name, void *fields)
{
    json_t *object = NULL;
    if (archive_is_writing(a))
        entries_to_json(entries, fields, object = json_object());
    status s = archive_json(a, name, &object);
    if (s == STATUS_OK && !archive_is_writing(a) &&
        !entries_from_json(entries, object, NULL, fields))
        s = archive_damaged(a, "%s is incomplete", name);
    json_decref(object);
    return s;
}
