/* Finds the names with commas in them that an option's list has split. */
#include "formats/table/table.h"

/* How many items from `first` on spell the name, or 0. */
static size_t count_pieces(const char *name, const names *items, size_t first)
{
    for (size_t i = first; i < items->count; i++) {
        size_t length = strcspn(name, ",");
        if (!span_is(span_trim((span){name, length}), items->items[i]))
            return 0;
        if (!name[length])
            return i - first + 1;
        name += length + 1;
    }
    return 0;
}

static bool are_all_fields(const table *t, const names *items, size_t first, size_t count)
{
    for (size_t i = first, index = 0; i < first + count; i++)
        if (table_find(t, items->items[i], &index) == STATUS_OK && index == NAME_ABSENT)
            return false;
    return true;
}

status table_join_names(const table *t, const names *items, names *joined)
{
    names with_commas = {0};
    status s = STATUS_OK;
    for (size_t f = 0; s == STATUS_OK && items->count > 1 && f < t->names.count; f++)
        if (strchr(t->names.items[f], ','))
            s = names_add(&with_commas, t->names.items[f]);
    for (size_t i = 0, used = 1; s == STATUS_OK && i < items->count; i += used) {
        const char *name = items->items[i];
        used = 1;
        for (size_t f = 0; f < with_commas.count; f++) {
            size_t pieces = count_pieces(with_commas.items[f], items, i);
            if (pieces > used && !are_all_fields(t, items, i, pieces)) {
                name = with_commas.items[f];
                used = pieces;
            }
        }
        s = names_add(joined, name);
    }
    names_free(&with_commas);
    return s;
}
