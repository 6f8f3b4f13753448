/* Looks through a target of 64-bit integers. */
#include "data/long_labels.h"

#include <math.h>

enum { BATCH_ROWS = 4096 };

typedef struct {
    const scan_team *team;
    bool has_long;
    bool lists_labels; /* which is slow, and so waits for a second look */
    shared_levels labels;
} sighting;

static status look_at_batch(table *t, size_t index, sighting *s)
{
    double values[BATCH_ROWS];
    table_numbers(t, index, values, 1);
    for (size_t row = 0, code = 0; row < t->count; row++) {
        s->has_long |= fabs(values[row]) >= 0x1p53;
        if (s->lists_labels && !isnan(values[row]))
            TRY(level_set_add(&s->labels.own, table_text(t, index, row), &code));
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
    range mine = range_part(t->rows, BATCH_ROWS, s->team->rank, s->team->size);
    table_seek(t, mine.begin);
    t->until = mine.end;
    for (size_t row = mine.begin;
         row < mine.end && !s->labels.own.overflowed && !s->labels.all.overflowed;
         row += t->count) {
        TRY(table_advance(t, size_min(BATCH_ROWS, mine.end - row)));
        TRY(look_at_batch(t, index, s));
    }
    return s->lists_labels ? scan_team_merge(s->team, &s->labels, 1) : STATUS_OK;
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
                        const scan_team *team, bool *found)
{
    sighting s = {.team = team};
    *found = false;
    TRY(look(paths, request, target, &s));
    TRY(scan_team_any(team, &s.has_long));
    if (!s.has_long)
        return STATUS_OK;
    s.lists_labels = true;
    status result = look(paths, request, target, &s);
    const level_set *all = &s.labels.all;
    size_t count = all->texts.count;
    *found = !all->overflowed && (count <= MOST_NUMBER_CODES || 2 * count <= all->present);
    shared_levels_free(&s.labels);
    return result;
}
