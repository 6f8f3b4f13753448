/* A rank's threads at work on raw rows. */
#include "train/rows/row_team.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/threads.h"

enum { FEWEST_SHARED_VALUES = 16 << 10, PORTIONS_FOR_A_THREAD = 8 };

/* One call's work, of which each thread takes the next portion that is left. */
typedef struct {
    row_team *team;
    raw_rows rows;
    size_t end, portion;
    row_work work;
    void *context;
    _Alignas(CACHE_LINE) atomic_size_t next;
    atomic_bool has_failed;
} errand;

static place_text place_again(const raw_rows *rows, size_t i)
{
    return row_source_place(((const row_team *)rows->source)->source, rows->first + i);
}

void row_team_start(row_team *t, row_source *source, size_t threads)
{
    *t = (row_team){*source, source, .threads = threads};
    t->view.place = place_again;
}

void row_team_seek(row_team *t, range stretch)
{
    t->source->seek(t->source, stretch.begin);
    t->unread = stretch;
}

bool row_team_shares(const row_team *t, size_t count)
{
    const schema *columns = t->source->schema;
    size_t values = count * (columns->inputs.width + columns->targets.width);
    return t->threads > 1 && values >= FEWEST_SHARED_VALUES && !pinning_team_is_crowded();
}

static status read_from_source(row_team *t, raw_rows *rows)
{
    *rows = (raw_rows){0};
    if (range_length(t->unread))
        TRY(t->source->read(t->source, range_length(t->unread), rows));
    t->unread.begin += rows->count;
    return STATUS_OK;
}

static status keep(row_team *t, const raw_rows *rows, kept_rows *k)
{
    const schema *columns = t->source->schema;
    k->rows = *rows;
    k->rows.source = &t->view;
    const double **parts[] = {&k->rows.inputs, &k->rows.targets, &k->rows.weights, &k->rows.keys};
    const size_t widths[] = {columns->inputs.width, columns->targets.width, 1, 1};
    TRY(RESERVE(k->values, k->capacity, rows->count * (widths[0] + widths[1] + 2)));
    for (size_t part = 0, at = 0; part < COUNT_OF(parts); at += rows->count * widths[part++])
        if (*parts[part])
            *parts[part] = memcpy(k->values + at, *parts[part],
                                  rows->count * widths[part] * sizeof *k->values);
    return STATUS_OK;
}

static void read_ahead(row_team *t)
{
    raw_rows rows;
    t->may_read_ahead = false;
    t->has_next = true;
    if ((t->failure = read_from_source(t, &rows)) || (t->failure = keep(t, &rows, &t->next)))
        snprintf(t->message, sizeof t->message, "%s", status_message());
}

status row_team_read(row_team *t, raw_rows *rows)
{
    t->may_read_ahead = false;
    if (t->failure)
        return FAIL_AS(t->failure, "%s", t->message);
    if (t->has_next) {
        kept_rows spent = t->current;
        t->current = t->next;
        t->next = spent;
    } else {
        TRY(read_from_source(t, rows));
        if (!row_team_shares(t, rows->count))
            return STATUS_OK;
        TRY(keep(t, rows, &t->current));
    }
    t->has_next = false;
    t->may_read_ahead = range_length(t->unread) > 0;
    *rows = t->current.rows;
    return STATUS_OK;
}

static place_text nowhere(const raw_rows *rows, size_t i)
{
    (void)rows, (void)i;
    return (place_text){""};
}

static void take_portions(void *context, size_t thread)
{
    errand *e = context;
    if (thread == 0 && e->team->may_read_ahead)
        read_ahead(e->team);
    for (size_t first; (first = atomic_fetch_add(&e->next, e->portion)) < e->end;)
        for (size_t i = first; i < size_min(first + e->portion, e->end); i++)
            if (e->work(e->context, &e->rows, i, thread)) {
                e->has_failed = true;
                return;
            }
}

/* Only the caller's thread may ask a source where a row is, and it alone can leave a message. So
 * after a failure it goes through the rows again. */
status row_team_run(row_team *t, const raw_rows *rows, range some, row_work work, void *context)
{
    if (row_team_shares(t, range_length(some))) {
        row_source silent = *rows->source;
        silent.place = nowhere;
        size_t portion = divide_up(range_length(some), PORTIONS_FOR_A_THREAD * t->threads);
        errand e = {t, *rows, some.end, portion, work, context, .next = some.begin};
        e.rows.source = &silent;
        threads_run(t->threads, take_portions, &e);
        if (!e.has_failed)
            return STATUS_OK;
    }
    for (size_t i = some.begin; i < some.end; i++)
        TRY(work(context, rows, i, 0));
    return STATUS_OK;
}

void row_team_free(row_team *t)
{
    free(t->current.values);
    free(t->next.values);
}
