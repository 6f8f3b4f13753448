/* The first reading of the data. */
#include "train/census.h"

#include <math.h>
#include <string.h>

#include "cluster/cluster.h"
#include "model/targets.h"

/* These two bound the doubles in the pieces' moments and in the sample. */
enum { PIECE_VALUES = 1 << 18, SAMPLE_VALUES = 1 << 20 };

/* What only the reading needs. */
typedef struct {
    census *census;
    const schema *schema;
    random_choice sampling;
    size_t width, level_count;
    double *row, *piece_moments;
} reader;

range census_piece(const census *s, size_t piece)
{
    return range_part(s->split.rows, 1, piece, s->piece_count);
}

row_role census_role(const census *s, const raw_rows *rows, size_t i)
{
    size_t run = 0;
    if (targets_are_missing(rows->targets + i * s->target_count, s->target_count))
        return ROW_UNLABELLED;
    return random_chooses(&s->split, rows->first + i, &run) ? ROW_VALIDATES : ROW_TRAINS;
}

double census_deviation(const census *s, size_t value)
{
    if (!(s->greatest[value] > s->least[value]))
        return 0;
    double deviation = moments_deviation(&s->moments, value);
    /* Squares of numbers beyond 1e154 overflow, and those of numbers below 1e-162 vanish. */
    return isnormal(deviation) ? deviation : s->greatest[value] / 4 - s->least[value] / 4;
}

uint64_t row_fingerprint(const schema *columns, const raw_rows *rows, size_t i)
{
    size_t inputs = columns->inputs.width, targets = columns->targets.width;
    uint64_t hash = hash_words(rows->first + i, rows->inputs + i * inputs, inputs);
    hash = hash_words(hash, rows->targets + i * targets, targets);
    return rows->weights ? hash_words(hash, rows->weights + i, 1) : hash;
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

static status note_targets(census *s, const double *targets, double weight)
{
    double ones = 0, position = 0;
    for (size_t i = 0; i < s->target_count; i++) {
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
    return tally_add(&s->classes, s->target_count > 1 ? position : targets[0], weight,
                     MOST_CLASSES);
}

static status refuse_logarithm(const reader *r, size_t value)
{
    bool is_input = value < r->census->input_count;
    const column *c = is_input ? r->schema->inputs.items : r->schema->targets.items;
    for (size_t at = is_input ? value : value - r->census->input_count; at >= c->width; c++)
        at -= c->width;
    return REFUSE("%s is %.15g, which has no logarithm: use --transform %s=asinh", c->name,
                  r->row[value], c->name);
}

/* Leaves row `i` in r->row, transformed. */
static status take_values(const reader *r, const raw_rows *rows, size_t i)
{
    const census *s = r->census;
    memcpy(r->row, rows->inputs + i * s->input_count, s->input_count * sizeof *r->row);
    memcpy(r->row + s->input_count, rows->targets + i * s->target_count,
           s->target_count * sizeof *r->row);
    r->row[census_weight_index(s)] = rows->weights ? rows->weights[i] : 1;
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
    double *counts = r->census->level_counts;
    for (const column *c = r->schema->inputs.items;
         counts < r->census->level_counts + r->level_count; c++) {
        if (c->kind == COLUMN_CATEGORY && *value >= 0)
            counts[(size_t)*value]++;
        counts += c->kind == COLUMN_CATEGORY ? c->levels.count : 0;
        value += c->width;
    }
}

static status read_row(const reader *r, size_t piece, const raw_rows *rows, size_t i)
{
    census *s = r->census;
    row_role role = census_role(s, rows, i);
    s->rows[role]++;
    s->fingerprint += row_fingerprint(r->schema, rows, i);
    if (role != ROW_UNLABELLED) {
        TRY(take_values(r, rows, i));
        TRY(note_targets(s, rows->targets + i * s->target_count,
                         role == ROW_TRAINS ? r->row[census_weight_index(s)] : 0));
    }
    size_t slot = 0;
    if (random_chooses(&r->sampling, rows->first + i, &slot))
        for (size_t v = 0; v < s->input_count; v++)
            s->sample[slot * s->input_count + v] = role == ROW_TRAINS ? r->row[v] : NAN;
    if (role == ROW_TRAINS) {
        moments m = moments_in(r->piece_moments + piece * MOMENT_ARRAYS * r->width, r->width);
        moments_add(&m, r->row, s->least, s->greatest);
        count_levels(r);
        s->piece_rows[piece]++;
    }
    return STATUS_OK;
}

static status read_pieces(const reader *r, dataset *d, const progress *p)
{
    const census *s = r->census;
    range pieces = range_part(s->piece_count, 1, cluster_rank(), cluster_size());
    range mine = {census_piece(s, pieces.begin).begin, census_piece(s, pieces.end).begin};
    size_t piece = pieces.begin, piece_end = census_piece(s, piece).end;
    dataset_seek(d, mine.begin);
    for (size_t row = mine.begin; row < mine.end;) {
        raw_rows rows;
        TRY(dataset_read(d, mine.end - row, &rows));
        for (size_t i = 0; i < rows.count; i++, row++) {
            if (row == piece_end)
                piece_end = census_piece(s, ++piece).end;
            TRY(read_row(r, piece, &rows, i));
        }
        TRY(progress_report(p, "reading the data",
                            (double)(row - mine.begin) / (double)range_length(mine)));
    }
    return STATUS_OK;
}

static status start(census *s, reader *r, pool *scratch)
{
    const columns *inputs = &r->schema->inputs;
    size_t rows = s->split.rows;
    s->target_count = r->schema->targets.width;
    r->width = census_weight_index(s) + 1;
    s->piece_count = size_clamp(size_min(rows / 256, PIECE_VALUES / r->width), 1, 1024);
    s->sample_rows = size_min(rows, size_clamp(SAMPLE_VALUES / r->width, 256, 20000));
    r->sampling = (random_choice){random_key(0, RANDOM_SAMPLE), s->sample_rows, rows};
    for (size_t c = 0; s->input_count && c < inputs->count; c++)
        r->level_count +=
            inputs->items[c].kind == COLUMN_CATEGORY ? inputs->items[c].levels.count : 0;
    double *block = NULL;
    TRY(ALLOCATE(scratch, r->row, r->width));
    TRY(ALLOCATE(scratch, r->piece_moments, s->piece_count * MOMENT_ARRAYS * r->width));
    TRY(ALLOCATE(&s->memory, block, MOMENT_ARRAYS * r->width));
    TRY(ALLOCATE(&s->memory, s->piece_rows, s->piece_count));
    TRY(ALLOCATE(&s->memory, s->least, r->width));
    TRY(ALLOCATE(&s->memory, s->greatest, r->width));
    TRY(ALLOCATE(&s->memory, s->sample, s->sample_rows * s->input_count));
    TRY(ALLOCATE(&s->memory, s->level_counts, r->level_count));
    s->moments = moments_in(block, r->width);
    for (size_t v = 0; v < r->width; v++)
        s->greatest[v] = -(s->least[v] = INFINITY);
    return STATUS_OK;
}

static status merge_classes(census *s, pool *scratch)
{
    file_image all;
    TRY(cluster_join(scratch, s->classes.entries, s->classes.count * sizeof(tally_entry), &all));
    const tally_entry *entries = (const void *)all.bytes;
    s->classes.count = 0;
    for (size_t i = 0; i < all.size / sizeof *entries; i++)
        TRY(tally_add(&s->classes, entries[i].value, entries[i].weight, MOST_CLASSES));
    return STATUS_OK;
}

/* Where only one rank wrote, the others add zeros, which is exact. */
static status merge(census *s, const reader *r, pool *scratch)
{
    TRY(cluster_sum(r->piece_moments, s->piece_count * MOMENT_ARRAYS * r->width));
    for (size_t piece = 0; piece < s->piece_count; piece++) {
        moments m = moments_in(r->piece_moments + piece * MOMENT_ARRAYS * r->width, r->width);
        moments_merge(&s->moments, &m);
    }
    TRY(cluster_sum(s->sample, s->sample_rows * s->input_count));
    TRY(cluster_sum(s->level_counts, r->level_count));
    TRY(cluster_least(s->least, r->width));
    TRY(cluster_greatest(s->greatest, r->width));
    TRY(cluster_greatest(s->saw, SIGHTINGS));
    TRY(cluster_sum_words(s->piece_rows, s->piece_count));
    TRY(cluster_sum_words(s->rows, COUNT_OF(s->rows)));
    TRY(cluster_sum_words(&s->fingerprint, 1));
    s->fingerprint = columns_fingerprint(s->fingerprint, &r->schema->inputs);
    s->fingerprint = columns_fingerprint(s->fingerprint, &r->schema->targets);
    return merge_classes(s, scratch);
}

status census_take(census *s, dataset *d, const progress *p)
{
    pool scratch = {0};
    reader r = {.census = s, .schema = dataset_schema(d)};
    status result = start(s, &r, &scratch);
    if (result == STATUS_OK)
        result = read_pieces(&r, d, p);
    if (result == STATUS_OK)
        result = merge(s, &r, &scratch);
    pool_free(&scratch);
    return result;
}

void census_free(census *s)
{
    tally_free(&s->classes);
    pool_free(&s->memory);
}
