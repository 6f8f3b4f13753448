/* Looks through a target of 64-bit integers. */
#include "data/long_labels.h"

#include <math.h>

#include "formats/text/levels.h"

enum { BATCH_ROWS = 4096 };

typedef struct {
    bool has_long;
    bool lists_labels; /* which is slow, and so waits for a second look */
    level_set labels;
} sighting;

static status look_at_batch(table *t, size_t index, sighting *s)
{
    double values[BATCH_ROWS];
    table_numbers(t, index, values, 1);
    for (size_t row = 0, code = 0; row < t->count; row++) {
        s->has_long |= fabs(values[row]) >= 0x1p53;
        if (s->lists_labels && !isnan(values[row]))
            TRY(level_set_add(&s->labels, table_text(t, index, row), &code));
    }
    return STATUS_OK;
}

static status look_at_table(table *t, const char *target, sighting *s)
{
    size_t index = NAME_ABSENT;
    TRY(table_find(t, target, &index));
    element_type type = index == NAME_ABSENT ? ELEMENT_FLOAT64 : t->fields[index].type;
    if (type != ELEMENT_INT64 && type != ELEMENT_UINT64)
        return STATUS_OK;
    TRY(table_use(t, index));
    for (;;) {
        TRY(table_advance(t, BATCH_ROWS));
        if (!t->count || s->labels.overflowed)
            return STATUS_OK;
        TRY(look_at_batch(t, index, s));
    }
}

static status look(const names *paths, const table_request *request, const char *target,
                   sighting *s)
{
    status result = STATUS_OK;
    for (size_t i = 0; !result && i < paths->count; i++) {
        table *t = NULL;
        TRY(table_open(paths->items[i], request, &t));
        result = look_at_table(t, target, s);
        table_close(t);
    }
    return result;
}

status long_labels_find(const names *paths, const table_request *request, const char *target,
                        bool *found)
{
    sighting s = {0};
    *found = false;
    TRY(look(paths, request, target, &s));
    if (!s.has_long)
        return STATUS_OK;
    s.lists_labels = true;
    status result = look(paths, request, target, &s);
    size_t count = s.labels.texts.count;
    *found = !s.labels.overflowed && (count <= MOST_NUMBER_CODES || 2 * count <= s.labels.present);
    names_free(&s.labels.texts);
    return result;
}
