/* One rank's part of the first reading. For each batch of rows, the threads first share out the
 * rows, for all that does not depend on their order. They then share out the columns, for the sums
 * that do. */
#include "train/rows/segment_reader.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "train/rows/row_team.h"

/* A target with fractions and more values than this is a quantity, and not worth counting. */
enum { MOST_COUNTED_FRACTIONS = 100 };

enum { BATCH_VALUES = 64 << 10 };

/* What one thread has seen. */
typedef struct {
    _Alignas(CACHE_LINE) census census;
    uint64_t fingerprint;
} seen_rows;

typedef struct {
    statistics *statistics;
    const schema *schema;
    random_choice quantile_choice;
    size_t width, threads, capacity;
    row_team team;
    seen_rows *seen;
    pool memory;

    /* The rows in hand, which are all in one segment. */
    size_t segment;
    moments moments;
    range batch; /* among those that were last read */
    row_role *roles;
    double *values;        /* [capacity][width], transformed */
    const double **learnt; /* those rows of it that are learnt */
    size_t learnt_count;
} reader;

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

static status refuse_logarithm(const reader *r, size_t value, double raw)
{
    bool is_input = value < r->statistics->input_count;
    const column *c =
        is_input ? columns_holding(&r->schema->inputs, value)
                 : columns_holding(&r->schema->targets, value - r->statistics->input_count);
    return REFUSE("%s is %.15g, which has no logarithm: use --transform %s=asinh", c->name, raw,
                  c->name);
}

static status take_values(const reader *r, const raw_rows *rows, size_t i, double *row)
{
    const statistics *s = r->statistics;
    memcpy(row, rows->inputs + i * s->input_count, s->input_count * sizeof *row);
    memcpy(row + s->input_count, rows->targets + i * s->target_count,
           s->target_count * sizeof *row);
    row[statistics_weight_index(s)] = rows->weights ? rows->weights[i] : 1;
    for (size_t v = 0; s->transforms.transforms && v < s->transforms.count; v++) {
        double transformed = scaling_transform(&s->transforms, v, row[v]);
        if (isnan(transformed) && !isnan(row[v]))
            return raw_rows_blame(rows, i, refuse_logarithm(r, v, row[v]));
        row[v] = transformed;
    }
    return STATUS_OK;
}

static status examine_row(void *context, const raw_rows *rows, size_t i, size_t thread)
{
    const reader *r = context;
    const statistics *s = r->statistics;
    double *row = r->values + (i - r->batch.begin) * r->width;
    row_role role = r->roles[i - r->batch.begin] = split_role(&s->split, rows, i);
    r->seen[thread].fingerprint += raw_rows_fingerprint(rows, i);
    if (role != ROW_UNLABELLED) {
        census_add(&r->seen[thread].census, rows, i);
        TRY(take_values(r, rows, i, row));
    }
    size_t place = 0;
    if (random_chooses(&r->quantile_choice, rows->first + i, &place))
        for (size_t v = 0; v < statistics_weight_index(s); v++)
            *statistics_sampled(s, place, v) = split_learns(&s->split, role) ? row[v] : NAN;
    return STATUS_OK;
}

static void count_levels(const reader *r, const double *value)
{
    double *counts = r->statistics->level_counts, *end = counts + r->statistics->level_count;
    for (const column *c = r->schema->inputs.items; counts < end; c++) {
        if (c->kind == COLUMN_CATEGORY && *value >= 0)
            counts[(size_t)*value]++;
        counts += c->kind == COLUMN_CATEGORY ? c->levels.count : 0;
        value += c->width;
    }
}

static status count_row(reader *r, const raw_rows *rows, size_t i)
{
    statistics *s = r->statistics;
    const double *row = r->values + (i - r->batch.begin) * r->width;
    row_role role = r->roles[i - r->batch.begin];
    bool is_learnt = split_learns(&s->split, role);
    s->rows[role]++;
    s->rows[ROW_TRAINS] += role == ROW_VALIDATES && is_learnt;
    s->weightless_rows += role == ROW_UNLABELLED && split_has_label(&s->split, rows, i);
    s->segment_validation_rows[r->segment] += role == ROW_VALIDATES;
    s->segment_rows[r->segment] += is_learnt;
    if (role == ROW_UNLABELLED)
        return STATUS_OK;
    if (is_learnt) {
        count_levels(r, row);
        r->learnt[r->learnt_count++] = row;
    }
    if (s->drawn.most_rows)
        TRY(draw_offer(&s->drawn, &s->split, rows, i, role));
    return note_targets(s, rows->targets + i * s->target_count,
                        is_learnt ? row[statistics_weight_index(s)] : 0);
}

static void add_values(const reader *r, range values)
{
    const statistics *s = r->statistics;
    moments_add(&r->moments, r->learnt, r->learnt_count, values, s->least, s->greatest);
    for (size_t i = 0; i < range_length(r->batch); i++)
        for (size_t v = values.begin; r->roles[i] == ROW_VALIDATES && v < values.end; v++) {
            double value = r->values[i * r->width + v];
            if (value < s->least_validated[v])
                s->least_validated[v] = value;
            if (value > s->greatest_validated[v])
                s->greatest_validated[v] = value;
        }
}

static void add_own_values(void *context, size_t thread)
{
    const reader *r = context;
    add_values(r, range_part(r->width, CACHE_LINE / sizeof(double), thread, r->threads));
}

static status read_batch(reader *r, const raw_rows *rows)
{
    TRY(row_team_run(&r->team, rows, r->batch, examine_row, r));
    r->learnt_count = 0;
    for (size_t i = r->batch.begin; i < r->batch.end; i++)
        TRY(count_row(r, rows, i));
    if (row_team_shares(&r->team, range_length(r->batch)))
        threads_run(r->threads, add_own_values, r);
    else
        add_values(r, (range){0, r->width});
    return STATUS_OK;
}

static status read_rows(reader *r, double *segment_moments, const raw_rows *rows, size_t first)
{
    for (size_t done = 0; done < rows->count; done = r->batch.end) {
        r->segment += first + done == statistics_segment(r->statistics, r->segment).end;
        size_t left = statistics_segment(r->statistics, r->segment).end - first - done;
        r->moments = moments_in(segment_moments + r->segment * MOMENT_ARRAYS * r->width, r->width);
        r->batch = (range){done, size_min(done + size_min(left, r->capacity), rows->count)};
        TRY(read_batch(r, rows));
    }
    return STATUS_OK;
}

static status allocate(reader *r, const row_source *source)
{
    r->capacity = size_min(divide_up(BATCH_VALUES, r->width), source->rows);
    TRY(ALLOCATE(&r->memory, r->roles, r->capacity));
    TRY(ALLOCATE(&r->memory, r->values, r->capacity * r->width));
    TRY(ALLOCATE(&r->memory, r->learnt, r->capacity));
    TRY(ALLOCATE(&r->memory, r->seen, r->threads));
    for (size_t thread = 0; thread < r->threads; thread++)
        TRY(census_start(&r->seen[thread].census, source));
    return STATUS_OK;
}

static status read_all(reader *r, double *segment_moments, row_source *source, range mine,
                       const progress *p)
{
    TRY(allocate(r, source));
    row_team_start(&r->team, source, r->threads);
    row_team_seek(&r->team, mine);
    raw_rows rows;
    for (size_t row = mine.begin; row < mine.end; row += rows.count) {
        TRY(row_team_read(&r->team, &rows));
        TRY(read_rows(r, segment_moments, &rows, row));
        TRY(progress_report(p, "reading the data",
                            (double)(row + rows.count - mine.begin) / (double)range_length(mine)));
    }
    for (const seen_rows *seen = r->seen; seen < r->seen + r->threads; seen++) {
        census_absorb(&r->statistics->census, &seen->census);
        r->statistics->fingerprint += seen->fingerprint;
    }
    return STATUS_OK;
}

status segments_read(statistics *s, double *segment_moments, row_source *source, range segments,
                     size_t threads, const progress *p)
{
    reader r = {s,
                source->schema,
                {random_key(0, RANDOM_QUANTILES), s->quantile_row_count, s->row_count},
                statistics_weight_index(s) + 1,
                threads,
                .segment = segments.begin};
    range mine = {statistics_segment(s, segments.begin).begin,
                  statistics_segment(s, segments.end).begin};
    status result = read_all(&r, segment_moments, source, mine, p);
    for (size_t thread = 0; r.seen && thread < threads; thread++)
        census_free(&r.seen[thread].census);
    row_team_free(&r.team);
    pool_free(&r.memory);
    return result;
}
