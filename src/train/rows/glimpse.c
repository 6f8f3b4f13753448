/* A first look at a table. */
#include "train/rows/glimpse.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

enum { MOST_VALUES = 1 << 20, FEWEST_ROWS = 1024, MOST_ROWS = 32768, STRETCHES = 32 };

typedef struct {
    glimpse *glimpse;
    row_source *source;
    double *inputs, *targets, *keys;
} taker;

static void keep_row(const taker *t, const raw_rows *rows, size_t i)
{
    size_t inputs = t->source->schema->inputs.width, targets = t->source->schema->targets.width;
    size_t at = t->glimpse->rows.count++;
    memcpy(t->inputs + at * inputs, rows->inputs + i * inputs, inputs * sizeof(double));
    memcpy(t->targets + at * targets, rows->targets + i * targets, targets * sizeof(double));
    if (rows->keys)
        t->keys[at] = rows->keys[i];
}

static status take_stretch(const taker *t, size_t first, size_t count)
{
    t->source->seek(t->source, first);
    for (raw_rows rows = {.count = 1}; count && rows.count; count -= rows.count) {
        TRY(t->source->read(t->source, count, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if (!rows.weights || rows.weights[i] != 0)
                keep_row(t, &rows, i);
    }
    return STATUS_OK;
}

static status take_rows(const taker *t, size_t count)
{
    if (t->glimpse->is_whole)
        return take_stretch(t, 0, count);
    /* Evenly spaced stretches could all meet one phase of a table that repeats. */
    for (size_t i = 0, length = count / STRETCHES; i < STRETCHES; i++) {
        range part = range_part(t->source->rows, 1, i, STRETCHES);
        TRY(take_stretch(t, part.begin + random_below(0, i, range_length(part) - length + 1),
                         length));
    }
    return STATUS_OK;
}

status glimpse_take(glimpse *g, row_source *source, communicator *ranks)
{
    size_t inputs = source->schema->inputs.width, targets = source->schema->targets.width;
    size_t most = size_clamp(MOST_VALUES / (inputs + targets), FEWEST_ROWS, MOST_ROWS);
    size_t count = size_min(most, source->rows);
    taker t = {g, .source = source};
    glimpse_free(g);
    TRY(ALLOCATE(&g->memory, t.inputs, count * inputs));
    TRY(ALLOCATE(&g->memory, t.targets, count * targets));
    if (source->key_name)
        TRY(ALLOCATE(&g->memory, t.keys, count));
    g->rows =
        (raw_rows){.inputs = t.inputs, .targets = t.targets, .keys = t.keys, .source = source};
    g->is_whole = count == source->rows;
    TRY(communicator_share_status(ranks,
                                  communicator_leads(ranks) ? take_rows(&t, count) : STATUS_OK));
    TRY(communicator_broadcast(ranks, &g->rows.count, sizeof g->rows.count));
    TRY(communicator_broadcast(ranks, t.inputs, g->rows.count * inputs * sizeof(double)));
    TRY(communicator_broadcast(ranks, t.targets, g->rows.count * targets * sizeof(double)));
    return communicator_broadcast(ranks, t.keys, t.keys ? g->rows.count * sizeof(double) : 0);
}

void glimpse_free(glimpse *g)
{
    pool_free(&g->memory);
    *g = (glimpse){0};
}

series glimpse_input(const glimpse *g, size_t value)
{
    return (series){g->rows.inputs + value, g->rows.source->schema->inputs.width, g->rows.count};
}

series glimpse_target(const glimpse *g, size_t value)
{
    return (series){g->rows.targets + value, g->rows.source->schema->targets.width, g->rows.count};
}

series glimpse_keys(const glimpse *g)
{
    return (series){g->rows.keys, 1, g->rows.count};
}

series_outline series_describe(series s)
{
    series_outline o = {.least = INFINITY, .greatest = -INFINITY, .is_whole = true};
    double before = NAN;
    for (size_t row = 0; row < s.count; row++) {
        double value = series_at(s, row);
        if (isnan(value))
            continue;
        o.present++;
        o.rises += value > before;
        o.falls += value < before;
        o.least = value < o.least ? value : o.least;
        o.greatest = value > o.greatest ? value : o.greatest;
        o.is_whole = o.is_whole && value == floor(value);
        before = value;
    }
    return o;
}

static int compare_ranked(const void *first, const void *second)
{
    const ranked_row *a = first, *b = second;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

status series_rank(series s, pool *memory, ranking *r)
{
    *r = (ranking){0};
    TRY(ALLOCATE(memory, r->items, s.count + 1));
    for (size_t row = 0; row < s.count; row++)
        if (!isnan(series_at(s, row)))
            r->items[r->count++] = (ranked_row){series_at(s, row), row};
    qsort(r->items, r->count, sizeof *r->items, compare_ranked);
    for (size_t i = 0; i < r->count; i++)
        r->distinct += i == 0 || r->items[i].value != r->items[i - 1].value;
    return STATUS_OK;
}
