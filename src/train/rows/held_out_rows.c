/* Reading a source of validation or test rows. */
#include "train/rows/held_out_rows.h"

#include <math.h>
#include <string.h>

/* The rows of one batch that the lead passes on hold about this many values. */
enum { RELAYED_VALUES = 128 << 10 };

typedef struct {
    holdout *holdout;
    census *seen;
    row_source *source;
    communicator *ranks;
    const progress *progress;
    uint64_t fingerprint;
} reading;

range held_out_rows_begin(row_source *source, const communicator *ranks)
{
    if (!source->seek)
        return (range){0, source->is_divided || communicator_leads(ranks) ? SIZE_MAX : 0};
    range mine = range_part(source->rows, 1, ranks->rank, ranks->size);
    source->seek(source, mine.begin);
    return mine;
}

static status keep_row(reading *r, const raw_rows *rows, size_t i)
{
    holdout *h = r->holdout;
    size_t before = h->count;
    r->fingerprint += raw_rows_fingerprint(rows, i);
    TRY(holdout_add(h, rows, i));
    if (h->count > before && holdout_weight(h, before) != 0)
        census_add(r->seen, rows, i);
    return STATUS_OK;
}

static status read_own_rows(reading *r)
{
    size_t left = range_length(held_out_rows_begin(r->source, r->ranks));
    for (raw_rows rows = {.count = 1}; left && rows.count; left -= rows.count) {
        TRY(r->source->read(r->source, left, &rows));
        for (size_t i = 0; i < rows.count; i++)
            TRY(keep_row(r, &rows, i));
        TRY(progress_report(r->progress, "loading held-out rows", 0));
    }
    return STATUS_OK;
}

static status relay_values(const reading *r, const double **values, size_t count, double **room)
{
    if (*values) /* as on the lead alone */
        memcpy(*room, *values, count * sizeof **room);
    *values = *room;
    *room += count;
    return communicator_broadcast(r->ranks, *room - count, count * sizeof **room);
}

/* Gives every rank the lead's next rows, in `room`. */
static status relay_batch(const reading *r, size_t most, double *room, raw_rows *rows)
{
    const schema *columns = r->source->schema;
    if (communicator_leads(r->ranks))
        TRY(r->source->read(r->source, most, rows));
    size_t facts[] = {rows->first, rows->count, rows->weights != NULL};
    TRY(communicator_broadcast(r->ranks, facts, sizeof facts));
    rows->first = facts[0];
    rows->count = facts[1];
    if (rows->count == 0)
        return STATUS_OK;
    TRY(relay_values(r, &rows->inputs, rows->count * columns->inputs.width, &room));
    TRY(relay_values(r, &rows->targets, rows->count * columns->targets.width, &room));
    return facts[2] ? relay_values(r, &rows->weights, rows->count, &room) : STATUS_OK;
}

/* Only the lead can say where a row is in its file, so it repeats the first refusal. */
static status keep_relayed_rows(reading *r, const raw_rows *rows)
{
    double refused = INFINITY;
    status s = STATUS_OK;
    for (size_t i = 0; !s && i < rows->count; i++)
        if ((rows->first + i) % r->ranks->size == r->ranks->rank && (s = keep_row(r, rows, i)))
            refused = (double)i;
    TRY(communicator_least(r->ranks, &refused, 1));
    if (isfinite(refused) && communicator_leads(r->ranks))
        TRY(keep_row(r, rows, (size_t)refused));
    return s;
}

static status relay_rows(reading *r, pool *scratch)
{
    size_t width = r->source->schema->inputs.width + r->source->schema->targets.width + 1;
    size_t most = divide_up(RELAYED_VALUES, width);
    row_source unread = *r->source;
    unread.place = raw_rows_number;
    double *room = NULL;
    TRY(ALLOCATE(scratch, room, most * width));
    for (;;) {
        raw_rows rows = {.source = &unread};
        TRY(relay_batch(r, most, room, &rows));
        if (rows.count == 0)
            return STATUS_OK;
        TRY(keep_relayed_rows(r, &rows));
        TRY(progress_report(r->progress, "loading held-out rows", 0));
    }
}

status held_out_rows_load(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals)
{
    reading r = {h, seen, source, ranks, .progress = p};
    pool scratch = {0};
    TRY(census_start(seen, source));
    bool reads_own = source->seek || source->is_divided || ranks->size == 1;
    status s = reads_own ? read_own_rows(&r) : relay_rows(&r, &scratch);
    pool_free(&scratch);
    if (reads_own) /* a refusal waits, in case a rank with earlier rows has one too */
        TRY(communicator_agree(ranks, STATUS_OK));
    TRY(s);
    uint64_t sums[] = {r.fingerprint, h->count, h->new_labels};
    TRY(communicator_sum_words(ranks, sums, COUNT_OF(sums)));
    *totals = (held_out_totals){sums[0], sums[1], sums[2]};
    return census_merge(seen, ranks);
}
