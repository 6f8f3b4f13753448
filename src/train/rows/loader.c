/* Encoding one rank's rows. The threads share each batch of rows that the source gives. */
#include "train/rows/loader.h"

#include "train/rows/row_team.h"

enum { MOST_BATCH_ROWS = 16384 };

typedef struct {
    shard *shard;
    holdout *validation;
    const statistics *statistics;
    range owned, scored; /* this rank's training rows, and its validation rows */
    double weight_scale;
    row_team team;

    size_t trained, validated; /* rows of each kind before the next row */
    range in_room;             /* the shard's rows that its room holds */

    range batch;     /* the rows in hand, among those that were last read */
    row_role *roles; /* of each of them, */
    float **places;  /* and where it goes, or NULL */
} loader;

/* The other rows make up for those that wait, so that a batch still weighs 1 for each row. */
static void hold_weight(const loader *l, float *weights, bool waits)
{
    const uint64_t *rows = l->statistics->rows;
    weights[1] = weights[0];
    weights[0] *=
        waits ? 0 : (float)rows[ROW_TRAINS] / (float)(rows[ROW_TRAINS] - rows[ROW_VALIDATES]);
}

static status encode_row(void *context, const raw_rows *rows, size_t i, size_t thread)
{
    (void)thread;
    const loader *l = context;
    const model *m = l->validation->model;
    const row_layout *layout = &l->shard->layout;
    float *encoded = l->places[i - l->batch.begin];
    size_t unusable = 0;
    if (!encoded)
        return STATUS_OK;
    TRY(encode_labelled_row(m, rows, i, encoded, &unusable));
    if (layout->is_weighted)
        encoded[layout->weight] = (float)((rows->weights ? rows->weights[i] * l->weight_scale : 1) *
                                          targets_weight(&m->targets, encoded + layout->targets));
    if (layout->stride > layout->weight + 1)
        hold_weight(l, encoded + layout->weight, l->roles[i - l->batch.begin] == ROW_VALIDATES);
    return STATUS_OK;
}

static status find_role(void *context, const raw_rows *rows, size_t i, size_t thread)
{
    (void)thread;
    const loader *l = context;
    l->roles[i - l->batch.begin] = split_role(&l->statistics->split, rows, i);
    return STATUS_OK;
}

static bool holds(range r, size_t index)
{
    return index >= r.begin && index < r.end;
}

/* A refusal is of the first bad row, whichever side that is on. */
static status load_batch(loader *l, const raw_rows *rows)
{
    TRY(row_team_run(&l->team, rows, l->batch, find_role, l));
    status held = STATUS_OK;
    size_t i = 0;
    for (; i < range_length(l->batch); i++) {
        if (l->roles[i] == ROW_VALIDATES && holds(l->scored, l->validated++) &&
            (held = holdout_add(l->validation, rows, l->batch.begin + i)))
            break;
        l->places[i] = NULL;
        if (!split_learns(&l->statistics->split, l->roles[i]) || !holds(l->owned, l->trained++))
            continue;
        l->places[i] = l->shard->room + range_length(l->in_room) * l->shard->layout.stride;
        l->in_room.end++;
    }
    TRY(row_team_run(&l->team, rows, (range){l->batch.begin, l->batch.begin + i}, encode_row, l));
    return held;
}

static status empty_room(loader *l)
{
    if (l->shard->residence == SHARD_RESIDENT)
        return STATUS_OK;
    TRY(row_file_move_rows(&l->shard->file, true, l->in_room, l->shard->room));
    l->in_room.begin = l->in_room.end;
    return STATUS_OK;
}

/* Loads as many of the rows as the room is sure to hold at a time. */
static status load_rows(loader *l, const raw_rows *rows)
{
    for (size_t done = 0; done < rows->count; done = l->batch.end) {
        size_t spare = l->shard->room_rows - range_length(l->in_room);
        bool holds_rest = l->shard->rows - l->in_room.end <= spare;
        size_t most = holds_rest ? MOST_BATCH_ROWS : size_min(spare, MOST_BATCH_ROWS);
        l->batch = (range){done, size_min(done + most, rows->count)};
        TRY(load_batch(l, rows));
        if (range_length(l->in_room) == l->shard->room_rows)
            TRY(empty_room(l));
    }
    return STATUS_OK;
}

static status load_stretch(loader *l, range stretch, const progress *p)
{
    row_team_seek(&l->team, stretch);
    raw_rows rows;
    for (size_t row = stretch.begin; row < stretch.end; row += rows.count) {
        TRY(row_team_read(&l->team, &rows));
        TRY(load_rows(l, &rows));
        TRY(progress_report(p, "loading the data",
                            (double)l->in_room.end / (double)size_max(l->shard->rows, 1)));
    }
    return STATUS_OK;
}

static bool overlaps(range r, size_t first, size_t count)
{
    return size_max(r.begin, first) < size_min(r.end, first + count);
}

/* Only the segments that hold some of this rank's rows are read. */
static status load_segments(loader *l, const progress *p)
{
    const statistics *v = l->statistics;
    range stretch = {0};
    size_t trained = 0, validated = 0;
    for (size_t i = 0; i < v->segment_count; i++) {
        bool is_needed = overlaps(l->owned, trained, v->segment_rows[i]) ||
                         overlaps(l->scored, validated, v->segment_validation_rows[i]);
        trained += v->segment_rows[i];
        validated += v->segment_validation_rows[i];
        if (is_needed) {
            stretch.end = statistics_segment(v, i).end;
            continue;
        }
        if (range_length(stretch))
            TRY(load_stretch(l, stretch, p));
        stretch.begin = stretch.end = statistics_segment(v, i).end;
        l->trained = trained;
        l->validated = validated;
    }
    return load_stretch(l, stretch, p);
}

static status load(loader *l, const progress *p, pool *scratch)
{
    TRY(ALLOCATE(scratch, l->roles, MOST_BATCH_ROWS));
    TRY(ALLOCATE(scratch, l->places, MOST_BATCH_ROWS));
    TRY(load_segments(l, p));
    if (l->in_room.end != l->shard->rows || l->validated < l->scored.end)
        return FAIL("%s changed while it was being read", l->team.source->name);
    return empty_room(l);
}

status loader_run(shard *s, holdout *validation, row_source *source, const statistics *v,
                  range scored, size_t threads, const progress *p)
{
    loader l = {s,      validation,
                v,      s->file.order.owned,
                scored, .weight_scale = 1 / moments_mean(&v->moments, statistics_weight_index(v))};
    pool scratch = {0};
    row_team_start(&l.team, source, threads);
    status result = load(&l, p, &scratch);
    row_team_free(&l.team);
    pool_free(&scratch);
    return result;
}
