/* The first reading of the data. */
#include "train/rows/statistics.h"

#include <math.h>
#include <string.h>

/* These two bound the doubles in the segments' moments and in the quantile rows. */
enum { SEGMENT_VALUES = 1 << 18, QUANTILE_VALUES = 1 << 20 };

/* A target with fractions and more values than this is a quantity, and not worth counting. */
enum { MOST_COUNTED_FRACTIONS = 100 };

/* What only the reading needs. */
typedef struct {
    statistics *statistics;
    const schema *schema;
    communicator *ranks;
    random_choice quantile_choice;
    size_t width, level_count;
    double *row, *segment_moments;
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

static status note_targets(statistics *s, const double *targets, double weight)
{
    double ones = 0, position = 0;
    for (size_t i = 0; i < s->target_count; i++) {
        if (isnan(targets[i])) {
            s->saw[SAW_NOT_ONE_HOT] = 1;
            continue;
        }
        if (targets[i] != floor(targets[i]))
            s->saw[SAW_FRACTION] = 1;
        if (targets[i] != 0 && targets[i] != 1)
            s->saw[SAW_NON_BINARY] = s->saw[SAW_NOT_ONE_HOT] = 1;
        ones += targets[i];
        position += targets[i] * (double)i;
    }
    if (ones != 1)
        s->saw[SAW_NOT_ONE_HOT] = 1;
    if (s->target_count > 1 && s->saw[SAW_NOT_ONE_HOT] != 0)
        return STATUS_OK;
    double label = s->target_count > 1 ? position : targets[0];
    if (s->saw[SAW_FRACTION] == 0 || s->class_rows.count <= MOST_COUNTED_FRACTIONS)
        TRY(tally_add(&s->class_rows, label, 1, MOST_CLASSES));
    return tally_add(&s->classes, label, weight, MOST_CLASSES);
}

static status refuse_logarithm(const reader *r, size_t value)
{
    bool is_input = value < r->statistics->input_count;
    const column *c =
        is_input ? columns_holding(&r->schema->inputs, value)
                 : columns_holding(&r->schema->targets, value - r->statistics->input_count);
    return REFUSE("%s is %.15g, which has no logarithm: use --transform %s=asinh", c->name,
                  r->row[value], c->name);
}

/* Leaves row `i` in r->row, transformed. */
static status take_values(const reader *r, const raw_rows *rows, size_t i)
{
    const statistics *s = r->statistics;
    memcpy(r->row, rows->inputs + i * s->input_count, s->input_count * sizeof *r->row);
    memcpy(r->row + s->input_count, rows->targets + i * s->target_count,
           s->target_count * sizeof *r->row);
    r->row[statistics_weight_index(s)] = rows->weights ? rows->weights[i] : 1;
    for (size_t v = 0; s->transforms.transforms && v < s->transforms.count; v++) {
        double transformed = scaling_transform(&s->transforms, v, r->row[v]);
        if (isnan(transformed) && !isnan(r->row[v]))
            return raw_rows_blame(rows, i, refuse_logarithm(r, v));
        r->row[v] = transformed;
    }
    return STATUS_OK;
}

static void count_levels(const reader *r)
{
    const double *value = r->row;
    double *counts = r->statistics->level_counts;
    for (const column *c = r->schema->inputs.items;
         counts < r->statistics->level_counts + r->level_count; c++) {
        if (c->kind == COLUMN_CATEGORY && *value >= 0)
            counts[(size_t)*value]++;
        counts += c->kind == COLUMN_CATEGORY ? c->levels.count : 0;
        value += c->width;
    }
}

static status read_row(const reader *r, size_t segment, const raw_rows *rows, size_t i)
{
    statistics *s = r->statistics;
    row_role role = split_role(&s->split, rows, i);
    bool is_learnt = split_learns(&s->split, role);
    s->rows[role]++;
    s->rows[ROW_TRAINS] += role == ROW_VALIDATES && is_learnt;
    s->weightless_rows += role == ROW_UNLABELLED && split_has_label(&s->split, rows, i);
    s->segment_validation_rows[segment] += role == ROW_VALIDATES;
    s->fingerprint += raw_rows_fingerprint(rows, i);
    if (role != ROW_UNLABELLED) {
        census_add(&s->census, rows, i);
        TRY(take_values(r, rows, i));
        TRY(note_targets(s, rows->targets + i * s->target_count,
                         is_learnt ? r->row[statistics_weight_index(s)] : 0));
    }
    size_t place = 0;
    if (random_chooses(&r->quantile_choice, rows->first + i, &place))
        for (size_t v = 0; v < statistics_weight_index(s); v++)
            *statistics_sampled(s, place, v) = is_learnt ? r->row[v] : NAN;
    for (size_t v = 0; role == ROW_VALIDATES && v < r->width; v++) {
        s->least_validated[v] =
            r->row[v] < s->least_validated[v] ? r->row[v] : s->least_validated[v];
        s->greatest_validated[v] =
            r->row[v] > s->greatest_validated[v] ? r->row[v] : s->greatest_validated[v];
    }
    if (is_learnt) {
        moments m = moments_in(r->segment_moments + segment * MOMENT_ARRAYS * r->width, r->width);
        moments_add(&m, r->row, s->least, s->greatest);
        count_levels(r);
        s->segment_rows[segment]++;
    }
    return STATUS_OK;
}

static status read_segments(const reader *r, row_source *source, const progress *p)
{
    const statistics *s = r->statistics;
    range segments = range_part(s->segment_count, 1, r->ranks->rank, r->ranks->size);
    range mine = {statistics_segment(s, segments.begin).begin,
                  statistics_segment(s, segments.end).begin};
    size_t segment = segments.begin, segment_end = statistics_segment(s, segment).end;
    source->seek(source, mine.begin);
    for (size_t row = mine.begin; row < mine.end;) {
        raw_rows rows;
        TRY(source->read(source, mine.end - row, &rows));
        for (size_t i = 0; i < rows.count; i++, row++) {
            if (row == segment_end)
                segment_end = statistics_segment(s, ++segment).end;
            TRY(read_row(r, segment, &rows, i));
        }
        TRY(progress_report(p, "reading the data",
                            (double)(row - mine.begin) / (double)range_length(mine)));
    }
    return STATUS_OK;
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
    r->quantile_choice =
        (random_choice){random_key(0, RANDOM_QUANTILES), s->quantile_row_count, rows};
    for (size_t c = 0; s->input_count && c < inputs->count; c++)
        r->level_count +=
            inputs->items[c].kind == COLUMN_CATEGORY ? inputs->items[c].levels.count : 0;
    TRY(ALLOCATE(scratch, r->row, r->width));
    TRY(ALLOCATE(scratch, r->segment_moments, s->segment_count * MOMENT_ARRAYS * r->width));
    TRY(ALLOCATE(&s->memory, s->quantile_rows, s->quantile_row_count * s->input_count));
    TRY(ALLOCATE(&s->memory, s->quantile_targets, s->quantile_row_count * s->target_count));
    TRY(ALLOCATE(&s->memory, s->level_counts, r->level_count));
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
    TRY(communicator_sum(r->ranks, s->level_counts, r->level_count));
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

status statistics_gather(statistics *s, row_source *source, communicator *ranks, const progress *p)
{
    pool scratch = {0};
    reader r = {.statistics = s, .schema = source->schema, .ranks = ranks};
    s->row_count = source->rows;
    TRY(census_start(&s->census, source));
    status result = start(s, &r, &scratch);
    if (result == STATUS_OK)
        result = read_segments(&r, source, p);
    if (result == STATUS_OK)
        result = merge(s, &r, &scratch);
    pool_free(&scratch);
    return result;
}

void statistics_free(statistics *s)
{
    tally_free(&s->classes);
    tally_free(&s->class_rows);
    census_free(&s->census);
    pool_free(&s->memory);
    *s = (statistics){0};
}
