/* A trainer's cache files. */
#include "train/cache.h"

#include "train/rows/loader.h"
#include "train/rows/statistics_bytes.h"

/* Rises whenever the files' layout changes, or what the same keys would put in them. */
enum { LAYOUT_VERSION = 2 };

/* The bytes of a shard that are written between two looks at whether to stop. */
enum { KEPT_AT_ONCE_BYTES = 64 << 20 };

#define HASH_ALL(hash, array) hash_words(hash, array, COUNT_OF(array))

/* The options that say how rows are read are fixed before the statistics, and so is the split. */
static uint64_t source_key(const trainer *t)
{
    const row_source *source = t->problem.rows;
    const communicator *ranks = t->at.ranks;
    const uint64_t facts[] = {LAYOUT_VERSION,
                              t->problem.stamp,
                              source->rows,
                              split_digest(&t->statistics.split),
                              ranks->rank,
                              ranks->size,
                              t->settings->partial_targets};
    uint64_t hash = HASH_ALL(hash_text(0, FFNN_VERSION), facts);
    hash = hash_text(hash, t->settings->split.column);
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (g->offset == offsetof(settings, reading) && !o->names_files)
                hash = settings_hash_option(t->settings, g, o, hash);
    return statistics_hash_columns(hash, source->schema);
}

static uint64_t hash_scaling(uint64_t hash, const scaling *s)
{
    const double *arrays[] = {s->transform, s->unit, s->centre, s->spread};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        hash = hash_words(hash, arrays[i], s->count);
    return hash;
}

/* Bins and one-hot inputs are made from the slots, for each batch, and so do not count. */
static uint64_t hash_encoding(uint64_t hash, const model *m)
{
    const featuriser *f = &m->features;
    const target_coder *t = &m->targets;
    const uint64_t facts[] = {f->soft_clip, f->slot_count, t->task, t->holds_strays};
    const double *arrays[] = {f->fill,     f->has_missing, f->other_code,   f->missing_code,
                              f->hold_low, f->hold_high,   f->has_calendar, f->is_embedded};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        hash = hash_words(hash, arrays[i], arrays[i] ? f->value_count : 0);
    hash = hash_words(hash, f->level_codes, f->level_count);
    hash = hash_words(hash, f->markers, f->marker_count * f->value_count);
    hash = hash_words(hash, t->classes, t->labels.count);
    hash = hash_words(hash, t->class_weights, t->labels.count);
    return hash_scaling(hash_scaling(HASH_ALL(hash, facts), &f->scaling), &t->scaling);
}

/* A run that goes on cuts the table into other segments, so those do not count either. */
static uint64_t rows_key(const trainer *t)
{
    const statistics *v = &t->statistics;
    const batch_order *b = &t->plan.order;
    const uint64_t facts[] = {v->fingerprint, v->rows[ROW_VALIDATES],
                              b->rows,        b->size,
                              b->block,       t->shard.layout.stride,
                              t->plan.refits, holdout_row_bytes(&t->state->model)};
    return hash_encoding(hash_words(HASH_ALL(0, facts), &v->split.bound, 1), &t->state->model);
}

static status open_own_file(trainer *t)
{
    row_file *f = &t->shard.file;
    if (!f->path)
        TRY(row_file_name(f, t->at.cache, t->at.ranks->rank));
    if (!f->is_open)
        row_file_open(f, source_key(t));
    return STATUS_OK;
}

status cache_recall_statistics(trainer *t, bool *is_recalled)
{
    *is_recalled = false;
    if (!t->at.cache || !t->problem.stamp || t->state->origin != ORIGIN_RUN)
        return STATUS_OK;
    TRY(open_own_file(t));
    double has_file = t->shard.file.is_open;
    TRY(communicator_least(t->at.ranks, &has_file, 1));
    *is_recalled = has_file != 0;
    return *is_recalled
               ? statistics_unpack(&t->statistics, t->problem.rows, &t->shard.file.statistics)
               : STATUS_OK;
}

static range scored_rows(const trainer *t)
{
    return range_part(t->statistics.rows[ROW_VALIDATES], 1, t->at.ranks->rank, t->at.ranks->size);
}

/* Says what the file will hold, while the statistics and the source are still at hand. */
static status describe_file(trainer *t)
{
    row_file *f = &t->shard.file;
    row_file_close(f);
    TRY(statistics_pack(&t->statistics, &f->memory, &f->statistics));
    f->header = (row_file_header){
        source_key(t), rows_key(t), f->statistics.size,
        f->order.slabs * batch_order_slab_rows(&f->order) * f->stride * sizeof(float),
        .scored_bytes = range_length(scored_rows(t)) * holdout_row_bytes(&t->state->model)};
    return STATUS_OK;
}

static status finish_file(trainer *t)
{
    row_file *f = &t->shard.file;
    f->header.unusable = t->validation.mine.unusable;
    TRY(row_file_move_scored(f, true, &t->validation.mine));
    return row_file_commit(f);
}

/* Rows that are not resident only pass through the shard's room. */
static status move_all_rows(const shard *s, bool writes, const progress *p)
{
    bool stay = s->residence == SHARD_RESIDENT;
    size_t at_once =
        stay ? divide_up(KEPT_AT_ONCE_BYTES, s->layout.stride * sizeof(float)) : s->room_rows;
    for (size_t row = 0; row < s->rows; row += at_once) {
        TRY(row_file_move_rows(&s->file, writes, (range){row, size_min(row + at_once, s->rows)},
                               s->room + (stay ? row * s->layout.stride : 0)));
        TRY(progress_report(p, writes ? "caching the rows" : "loading cached rows",
                            (double)row / (double)s->rows));
    }
    return STATUS_OK;
}

/* Windows are checked as they come, which spares a job on a huge table a reading before it starts.
 */
static status read_file(trainer *t, const progress *p, bool *is_intact)
{
    shard *s = &t->shard;
    holdout *validation = &t->validation.mine;
    bool reads_slabs = s->residence != SHARD_BY_WINDOW;
    TRY(row_file_move_scored(&s->file, false, validation));
    if (reads_slabs)
        TRY(move_all_rows(s, false, p));
    *is_intact = row_file_was_intact(&s->file, reads_slabs);
    if (!*is_intact && s->file.header.scored_bytes)
        validation->count = validation->unusable = 0;
    if (s->residence == SHARD_RESIDENT)
        row_file_close(&s->file);
    return STATUS_OK;
}

status cache_load_rows(trainer *t, const progress *p)
{
    shard *s = &t->shard;
    bool streams = s->residence != SHARD_RESIDENT, is_loaded = false;
    if (t->at.cache && (streams || t->plan.order.windows > 1)) {
        if (communicator_leads(t->at.ranks))
            row_file_clear(t->at.cache, t->at.ranks->size);
        TRY(open_own_file(t));
        if (s->file.is_open && s->file.header.rows_key == rows_key(t))
            TRY(read_file(t, p, &is_loaded));
        if (is_loaded)
            return STATUS_OK;
        TRY(describe_file(t));
        t->owes_cache = !streams && t->problem.stamp;
    }
    if (streams)
        TRY(row_file_begin(&s->file, 0));
    TRY(loader_run(s, &t->validation.mine, t->problem.rows, &t->statistics, scored_rows(t),
                   plan_reading_threads(t->settings, t->problem.rows, &t->at), p));
    return streams ? finish_file(t) : STATUS_OK;
}

static status report_keeping(void *context, const char *activity, double fraction)
{
    const workplace *at = context;
    TRY(communicator_check_in(at->ranks));
    return at->ranks->stop ? STATUS_PAUSED : progress_report(at->progress, activity, fraction);
}

/* A file that is only a convenience must leave the disk room for the checkpoints. */
static status write_resident_file(trainer *t)
{
    enum { CHECKPOINT_ARRAYS = 16, OTHER_BYTES = 16 << 20 };
    size_t array = t->state->model.network.parameter_count * sizeof(float);
    TRY(row_file_begin(&t->shard.file, CHECKPOINT_ARRAYS * array + OTHER_BYTES));
    TRY(move_all_rows(&t->shard, true, &(progress){report_keeping, &t->at}));
    return finish_file(t);
}

status cache_keep_rows(trainer *t)
{
    if (t->owes_cache) {
        write_resident_file(t);
        row_file_close(&t->shard.file);
    }
    t->owes_cache = false;
    return communicator_agree(t->at.ranks, STATUS_OK);
}
