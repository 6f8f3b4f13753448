/* One rank's training rows, encoded. */
#include "train/rows/shard.h"

typedef struct {
    shard *shard;
    holdout *validation;
    const statistics *statistics;
    range owned, scored;       /* this rank's training rows, and its validation rows */
    size_t trained, validated; /* rows of each kind before the next row */
    double weight_scale;
} loader;

static status encode_row(const loader *l, const raw_rows *rows, size_t i, size_t index)
{
    const model *m = l->validation->model;
    const row_layout *layout = &l->shard->layout;
    float *encoded = l->shard->values + index * layout->stride;
    size_t unusable = 0;
    TRY(encode_labelled_row(m, rows, i, encoded, &unusable));
    if (layout->is_weighted)
        encoded[layout->weight] = (float)((rows->weights ? rows->weights[i] * l->weight_scale : 1) *
                                          targets_weight(&m->targets, encoded + layout->targets));
    return STATUS_OK;
}

/* The other rows make up for those that wait, so that a batch still weighs 1 for each row. */
static void hold_weight(const loader *l, size_t index, bool waits)
{
    const uint64_t *rows = l->statistics->rows;
    float *weight = l->shard->values + index * l->shard->layout.stride + l->shard->layout.weight;
    l->shard->full_weights[index] = *weight;
    *weight *=
        waits ? 0 : (float)rows[ROW_TRAINS] / (float)(rows[ROW_TRAINS] - rows[ROW_VALIDATES]);
}

static bool holds(range r, size_t index)
{
    return index >= r.begin && index < r.end;
}

static status load_row(loader *l, const raw_rows *rows, size_t i)
{
    row_role role = split_role(&l->statistics->split, rows, i);
    if (role == ROW_VALIDATES && holds(l->scored, l->validated++))
        TRY(holdout_add(l->validation, rows, i));
    if (!split_learns(&l->statistics->split, role) || !holds(l->owned, l->trained++))
        return STATUS_OK;
    size_t index = l->trained - 1 - l->owned.begin;
    TRY(encode_row(l, rows, i, index));
    if (l->shard->full_weights)
        hold_weight(l, index, role == ROW_VALIDATES);
    return STATUS_OK;
}

/* Getting pages from the kernel is the slowest part of loading, so all threads share it. That also
 * spreads the shard, which they all read, over their NUMA nodes. */
static status touch_pages(float *values, size_t count, size_t threads, const progress *p)
{
    enum { PAGE = 1024, BETWEEN_REPORTS = 64 << 20 };
    for (size_t first = 0; first < count; first += BETWEEN_REPORTS) {
        size_t end = size_min(count, first + BETWEEN_REPORTS);
#pragma omp parallel for num_threads(threads) if (count > BETWEEN_REPORTS / 16)
        for (size_t at = first; at < end; at += PAGE)
            values[at] = 0;
        TRY(progress_report(p, "loading the data", 0));
    }
    return STATUS_OK;
}

row_layout shard_layout(const model *m)
{
    bool is_weighted = m->weight_name;
    for (size_t c = 0; c < m->targets.labels.count; c++)
        is_weighted |= m->targets.class_weights[c] != 1;
    return model_row_layout(m, is_weighted);
}

status shard_allocate(shard *s, const model *m, bool refits, size_t rows, size_t threads,
                      const progress *p)
{
    s->layout = refits ? model_row_layout(m, true) : shard_layout(m);
    s->rows = rows;
    TRY(ALLOCATE(&s->memory, s->values, rows * s->layout.stride + PADDING));
    if (refits)
        TRY(ALLOCATE(&s->memory, s->full_weights, rows + 1));
    return touch_pages(s->values, rows * s->layout.stride, threads, p);
}

void shard_admit_all(shard *s)
{
    for (size_t row = 0; s->full_weights && row < s->rows; row++)
        s->values[row * s->layout.stride + s->layout.weight] = s->full_weights[row];
}

static status load_stretch(loader *l, row_source *source, range stretch, const progress *p)
{
    source->seek(source, stretch.begin);
    for (size_t row = stretch.begin; row < stretch.end;) {
        raw_rows rows;
        TRY(source->read(source, stretch.end - row, &rows));
        for (size_t i = 0; i < rows.count; i++, row++)
            TRY(load_row(l, &rows, i));
        size_t loaded = size_clamp(l->trained, l->owned.begin, l->owned.end) - l->owned.begin;
        TRY(progress_report(p, "loading the data",
                            (double)loaded / (double)size_max(range_length(l->owned), 1)));
    }
    return STATUS_OK;
}

static bool overlaps(range r, size_t first, size_t count)
{
    return size_max(r.begin, first) < size_min(r.end, first + count);
}

/* Only the segments that hold some of this rank's rows are read. */
status shard_load(shard *s, holdout *validation, row_source *source, const statistics *v,
                  range owned, range scored, const progress *p)
{
    loader l = {s,      validation,
                v,      owned,
                scored, .weight_scale = 1 / moments_mean(&v->moments, statistics_weight_index(v))};
    range stretch = {0};
    size_t trained = 0, validated = 0;
    for (size_t i = 0; i < v->segment_count; i++) {
        bool is_needed = overlaps(owned, trained, v->segment_rows[i]) ||
                         overlaps(scored, validated, v->segment_validation_rows[i]);
        trained += v->segment_rows[i];
        validated += v->segment_validation_rows[i];
        if (is_needed) {
            stretch.end = statistics_segment(v, i).end;
            continue;
        }
        if (range_length(stretch))
            TRY(load_stretch(&l, source, stretch, p));
        stretch.begin = stretch.end = statistics_segment(v, i).end;
        l.trained = trained;
        l.validated = validated;
    }
    return load_stretch(&l, source, stretch, p);
}

status shard_load_holdout(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals)
{
    uint64_t fingerprint = 0;
    TRY(census_start(seen, source));
    if (source->seek)
        source->seek(source, 0);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if ((rows.first + i) % ranks->size == ranks->rank) {
                size_t before = h->count;
                fingerprint += raw_rows_fingerprint(&rows, i);
                TRY(holdout_add(h, &rows, i));
                if (h->count > before && holdout_weight(h, before) != 0)
                    census_add(seen, &rows, i);
            }
        TRY(progress_report(p, "loading held-out rows", 0));
    }
    uint64_t sums[] = {fingerprint, h->count, h->new_labels};
    TRY(communicator_sum_words(ranks, sums, COUNT_OF(sums)));
    *totals = (held_out_totals){sums[0], sums[1], sums[2]};
    return census_merge(seen, ranks);
}
