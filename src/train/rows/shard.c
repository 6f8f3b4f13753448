/* One rank's training rows, encoded. */
#include "train/rows/shard.h"

typedef struct {
    shard *shard;
    holdout *validation;
    const statistics *statistics;
    range owned;
    size_t trained; /* training rows before the next row */
    double weight_scale;
} loader;

/* A validation row goes with the next training row, and those after the last go with the last. */
static status load_row(loader *l, const raw_rows *rows, size_t i)
{
    row_role role = split_role(&l->statistics->split, rows, i);
    size_t index = size_min(l->trained, l->statistics->rows[ROW_TRAINS] - 1);
    l->trained += role == ROW_TRAINS;
    if (role == ROW_UNLABELLED || index < l->owned.begin || index >= l->owned.end)
        return STATUS_OK;
    if (role == ROW_VALIDATES)
        return holdout_add(l->validation, rows, i);
    const model *m = l->validation->model;
    const row_layout *layout = &l->shard->layout;
    float *encoded = l->shard->values + (index - l->owned.begin) * layout->stride;
    size_t unusable = 0;
    TRY(encode_labelled_row(m, rows, i, encoded, &unusable));
    if (layout->is_weighted)
        encoded[layout->weight] = (float)((rows->weights ? rows->weights[i] * l->weight_scale : 1) *
                                          targets_weight(&m->targets, encoded + layout->targets));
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

status shard_allocate(shard *s, const model *m, size_t rows, size_t threads, const progress *p)
{
    s->layout = shard_layout(m);
    TRY(ALLOCATE(&s->memory, s->values, rows * s->layout.stride + PADDING));
    return touch_pages(s->values, rows * s->layout.stride, threads, p);
}

status shard_load(shard *s, holdout *validation, row_source *source, const statistics *v,
                  range owned, const progress *p)
{
    loader l = {s,     validation, v,
                owned, 0,          1 / moments_mean(&v->moments, statistics_weight_index(v))};
    size_t segment = 0, total = v->rows[ROW_TRAINS];
    while (l.trained + v->segment_rows[segment] < owned.begin)
        l.trained += v->segment_rows[segment++];
    source->seek(source, statistics_segment(v, segment).begin);
    for (raw_rows rows = {.count = range_length(owned)};
         rows.count && (l.trained < owned.end || owned.end == total);) {
        TRY(source->read(source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            TRY(load_row(&l, &rows, i));
        TRY(progress_report(p, "loading the data",
                            ((double)l.trained - (double)owned.begin) /
                                (double)range_length(owned)));
    }
    return STATUS_OK;
}

status shard_load_holdout(holdout *h, row_source *source, communicator *ranks, const progress *p,
                          held_out_totals *totals)
{
    uint64_t fingerprint = 0;
    if (source->seek)
        source->seek(source, 0);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if ((rows.first + i) % ranks->size == ranks->rank) {
                fingerprint += raw_rows_fingerprint(&rows, i);
                TRY(holdout_add(h, &rows, i));
            }
        TRY(progress_report(p, "loading held-out rows", 0));
    }
    uint64_t sums[] = {fingerprint, h->count};
    TRY(communicator_sum_words(ranks, sums, COUNT_OF(sums)));
    *totals = (held_out_totals){sums[0], sums[1]};
    return STATUS_OK;
}
