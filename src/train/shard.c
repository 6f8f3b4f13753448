/* One rank's training rows, encoded. */
#include "train/shard.h"

#include "cluster/cluster.h"

typedef struct {
    shard *shard;
    holdout *validation;
    const census *census;
    range owned;
    size_t trained; /* training rows before the next row */
    double weight_scale;
} loader;

/* A validation row goes with the next training row, and those after the last go with the last. */
static status load_row(loader *l, const raw_rows *rows, size_t i)
{
    row_role role = census_role(l->census, rows, i);
    size_t index = size_min(l->trained, l->census->rows[ROW_TRAINS] - 1);
    l->trained += role == ROW_TRAINS;
    if (role == ROW_UNLABELLED || index < l->owned.begin || index >= l->owned.end)
        return STATUS_OK;
    if (role == ROW_VALIDATES)
        return holdout_add(l->validation, rows, i);
    const model *m = l->validation->model;
    float *encoded = l->shard->values + (index - l->owned.begin) * l->shard->stride;
    size_t unusable = 0;
    TRY(encode_labelled_row(m, rows, i, encoded, &unusable));
    if (l->shard->weighted)
        encoded[l->shard->stride - 1] =
            (float)((rows->weights ? rows->weights[i] * l->weight_scale : 1) *
                    targets_weight(&m->targets, encoded + m->features.slot_count));
    return STATUS_OK;
}

/* Getting pages from the kernel is the slowest part of loading, so all threads share it. That also
 * spreads the shard, which they all read, over their NUMA nodes. */
static status touch_pages(float *values, size_t count, const progress *p)
{
    enum { PAGE = 1024, BETWEEN_REPORTS = 64 << 20 };
    for (size_t first = 0; first < count; first += BETWEEN_REPORTS) {
        size_t end = size_min(count, first + BETWEEN_REPORTS);
#pragma omp parallel for if (count > BETWEEN_REPORTS / 16)
        for (size_t at = first; at < end; at += PAGE)
            values[at] = 0;
        TRY(progress_report(p, "loading the data", 0));
    }
    return STATUS_OK;
}

static status allocate(shard *s, const model *m, const dataset *d, size_t rows)
{
    s->weighted = dataset_weight_name(d);
    for (size_t c = 0; c < m->targets.labels.count; c++)
        s->weighted |= m->targets.class_weights[c] != 1;
    s->stride = m->features.slot_count + targets_slot_count(&m->targets) + s->weighted;
    return ALLOCATE(&s->memory, s->values, rows * s->stride + PADDING);
}

status shard_load(shard *s, holdout *validation, dataset *d, const census *v, range owned,
                  const progress *p)
{
    TRY(allocate(s, validation->model, d, range_length(owned)));
    TRY(touch_pages(s->values, range_length(owned) * s->stride, p));
    loader l = {s, validation, v, owned, 0, 1 / moments_mean(&v->moments, census_weight_index(v))};
    size_t piece = 0, total = v->rows[ROW_TRAINS];
    while (l.trained + v->piece_rows[piece] < owned.begin)
        l.trained += v->piece_rows[piece++];
    dataset_seek(d, census_piece(v, piece).begin);
    for (raw_rows rows = {.count = range_length(owned)};
         rows.count && (l.trained < owned.end || owned.end == total);) {
        TRY(dataset_read(d, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            TRY(load_row(&l, &rows, i));
        TRY(progress_report(p, "loading the data",
                            ((double)l.trained - (double)owned.begin) /
                                (double)range_length(owned)));
    }
    return STATUS_OK;
}

static status read_holdout(holdout *h, dataset *d, const progress *p, uint64_t *fingerprint)
{
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(dataset_read(d, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if ((rows.first + i) % cluster_size() == cluster_rank()) {
                *fingerprint += row_fingerprint(&h->model->schema, &rows, i);
                TRY(holdout_add(h, &rows, i));
            }
        TRY(progress_report(p, "loading held-out rows", 0));
    }
    return STATUS_OK;
}

status shard_load_holdout(holdout *h, const char *path, const data_options *options,
                          const progress *p, uint64_t *fingerprint, size_t *rows)
{
    const names paths = {.items = (char *[]){(char *)path}, .count = 1};
    dataset *d = NULL;
    uint64_t totals[2] = {0};
    status s = dataset_open_as(&paths, options, &h->model->schema, h->model->weight_name, &d);
    if (s == STATUS_OK)
        s = read_holdout(h, d, p, &totals[0]);
    dataset_close(d);
    TRY(s);
    totals[1] = h->count;
    TRY(cluster_sum_words(totals, COUNT_OF(totals)));
    *fingerprint = totals[0];
    *rows = totals[1];
    return *rows ? STATUS_OK : REFUSE("%s has no row with a target", path);
}
