/* The first reading of the data. */
#include "train/rows/statistics.h"

#include <math.h>

#include "train/rows/segment_reader.h"

/* These two bound the doubles in the segments' moments and in the quantile rows. */
enum { SEGMENT_VALUES = 1 << 18, QUANTILE_VALUES = 1 << 20 };

/* What only the gathering needs. */
typedef struct {
    const schema *schema;
    communicator *ranks;
    size_t width;
    double *segment_moments;
} reader;

range statistics_segment(const statistics *s, size_t segment)
{
    return range_part(s->row_count, 1, segment, s->segment_count);
}

double statistics_deviation(const statistics *s, size_t value)
{
    if (!(s->greatest[value] > s->least[value]))
        return 0;
    double deviation = moments_deviation(&s->moments, value);
    /* Squares of numbers beyond 1e154 overflow, and those of numbers below 1e-162 vanish. */
    return isnormal(deviation) ? deviation : s->greatest[value] / 4 - s->least[value] / 4;
}

static uint64_t columns_fingerprint(uint64_t hash, const columns *list)
{
    for (const column *c = list->items; c < list->items + list->count; c++) {
        hash = random_at(hash_text(hash, c->name), c->width);
        for (size_t i = 0; c->kind == COLUMN_CATEGORY && i < c->levels.count; i++)
            hash = hash_text(hash, c->levels.items[i]);
    }
    return hash;
}

uint64_t statistics_hash_columns(uint64_t hash, const schema *s)
{
    return columns_fingerprint(columns_fingerprint(hash, &s->inputs), &s->targets);
}

status statistics_allocate(statistics *s)
{
    size_t width = statistics_weight_index(s) + 1;
    double *block = NULL;
    TRY(ALLOCATE(&s->memory, block, MOMENT_ARRAYS * width));
    TRY(ALLOCATE(&s->memory, s->segment_rows, 2 * s->segment_count));
    TRY(ALLOCATE(&s->memory, s->least, 2 * width));
    TRY(ALLOCATE(&s->memory, s->greatest, 2 * width));
    s->segment_validation_rows = s->segment_rows + s->segment_count;
    s->least_validated = s->least + width;
    s->greatest_validated = s->greatest + width;
    s->moments = moments_in(block, width);
    for (size_t v = 0; v < 2 * width; v++)
        s->greatest[v] = -(s->least[v] = INFINITY);
    return STATUS_OK;
}

static status start(statistics *s, reader *r, pool *scratch)
{
    const columns *inputs = &r->schema->inputs;
    size_t rows = s->row_count;
    s->target_count = r->schema->targets.width;
    r->width = statistics_weight_index(s) + 1;
    s->segment_count = size_clamp(size_min(rows / 256, SEGMENT_VALUES / r->width), 1, 1024);
    s->quantile_row_count = size_min(rows, size_clamp(QUANTILE_VALUES / r->width, 256, 20000));
    for (size_t c = 0; s->input_count && c < inputs->count; c++)
        s->level_count +=
            inputs->items[c].kind == COLUMN_CATEGORY ? inputs->items[c].levels.count : 0;
    TRY(ALLOCATE(scratch, r->segment_moments, s->segment_count * MOMENT_ARRAYS * r->width));
    TRY(ALLOCATE(&s->memory, s->quantile_rows, s->quantile_row_count * s->input_count));
    TRY(ALLOCATE(&s->memory, s->quantile_targets, s->quantile_row_count * s->target_count));
    TRY(ALLOCATE(&s->memory, s->level_counts, s->level_count));
    return statistics_allocate(s);
}

static status merge_tally(tally *t, communicator *ranks, pool *scratch)
{
    byte_buffer all;
    TRY(communicator_join(ranks, scratch, t->entries, t->count, sizeof(tally_entry), &all));
    const tally_entry *entries = (const void *)all.bytes;
    t->count = 0;
    for (size_t i = 0; i < all.size / sizeof *entries; i++)
        TRY(tally_add(t, entries[i].value, entries[i].weight, MOST_CLASSES));
    return STATUS_OK;
}

/* Where only one rank wrote, the others add zeros, which is exact. */
static status merge(statistics *s, const reader *r, pool *scratch)
{
    TRY(communicator_sum(r->ranks, r->segment_moments,
                         s->segment_count * MOMENT_ARRAYS * r->width));
    for (size_t segment = 0; segment < s->segment_count; segment++) {
        moments m = moments_in(r->segment_moments + segment * MOMENT_ARRAYS * r->width, r->width);
        moments_merge(&s->moments, &m);
    }
    TRY(communicator_sum(r->ranks, s->quantile_rows, s->quantile_row_count * s->input_count));
    TRY(communicator_sum(r->ranks, s->quantile_targets, s->quantile_row_count * s->target_count));
    TRY(communicator_sum(r->ranks, s->level_counts, s->level_count));
    TRY(communicator_least(r->ranks, s->least, 2 * r->width));
    TRY(communicator_greatest(r->ranks, s->greatest, 2 * r->width));
    TRY(communicator_greatest(r->ranks, s->saw, SIGHTINGS));
    TRY(communicator_sum_words(r->ranks, s->segment_rows, 2 * s->segment_count));
    TRY(communicator_sum_words(r->ranks, &s->weightless_rows, 1));
    TRY(census_merge(&s->census, r->ranks));
    TRY(communicator_sum_words(r->ranks, s->rows, COUNT_OF(s->rows)));
    TRY(communicator_sum_words(r->ranks, &s->fingerprint, 1));
    s->fingerprint = statistics_hash_columns(s->fingerprint, r->schema);
    TRY(merge_tally(&s->class_rows, r->ranks, scratch));
    return merge_tally(&s->classes, r->ranks, scratch);
}

status statistics_gather(statistics *s, row_source *source, communicator *ranks, size_t threads,
                         const progress *p)
{
    pool scratch = {0};
    reader r = {.schema = source->schema, .ranks = ranks};
    s->row_count = source->rows;
    TRY(census_start(&s->census, source));
    status result = start(s, &r, &scratch);
    if (result == STATUS_OK)
        result =
            segments_read(s, r.segment_moments, source,
                          range_part(s->segment_count, 1, ranks->rank, ranks->size), threads, p);
    if (result == STATUS_OK)
        result = merge(s, &r, &scratch);
    pool_free(&scratch);
    return result;
}

double statistics_farthest_input(const statistics *s)
{
    double farthest = 0;
    for (size_t v = 0; v < s->input_count; v++) {
        double mean = moments_mean(&s->moments, v), deviation = statistics_deviation(s, v);
        if (deviation > 0)
            farthest = fmax(farthest, fmax(s->greatest[v] - mean, mean - s->least[v]) / deviation);
    }
    return farthest;
}

void statistics_free(statistics *s)
{
    tally_free(&s->classes);
    tally_free(&s->class_rows);
    census_free(&s->census);
    draw_free(&s->drawn);
    pool_free(&s->memory);
    *s = (statistics){0};
}
