/* The rows that trials are run on. */
#include "learn/trials/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "train/rows/own_rows.h"

#define ACTIVITY "drawing rows for trials"

enum {
    ENOUGH_HELD = 400,         /* fewer would pick noise, so several folds are used, */
    HELD_IN_FOLDS = 600,       /* as many as hold this many rows */
    HELD_FOR_SURROGATES = 150, /* whose errors differ by factors */
    FEWEST_ROWS = 2 * SAMPLE_FOLDS
};

_Static_assert((int)DRAW_TRAINS == SAMPLE_FOLDS, "a row that only trains is in no fold");

typedef struct {
    trainer *trainer;
    draw rows;
    validation_reader reader;
} drawing;

/* The rows that are learnt before any validate. */
static size_t training_rows(const statistics *v)
{
    return v->rows[ROW_TRAINS] - (v->split.refits ? v->rows[ROW_VALIDATES] : 0);
}

static status offer_row(void *context, const raw_rows *rows, size_t i)
{
    drawing *d = context;
    const split *s = &d->trainer->statistics.split;
    return draw_offer(&d->rows, s, rows, i, split_role(s, rows, i));
}

/* Each rank draws from its own part of the table, unless it did so with the statistics. */
static status draw_own_rows(drawing *d)
{
    const trainer *t = d->trainer;
    d->rows = draw_begin(t->problem.rows->schema);
    return own_rows_visit(&(own_rows){t->problem.rows, t->at.ranks, t->at.progress, ACTIVITY,
                                      offer_row, .context = d});
}

/* Whether a validation row can tell candidates apart. One with a label that training never saw
 * would add the same large loss to every score. */
static bool tells_apart(const drawing *d, const raw_rows *rows, size_t i)
{
    const column *target = rows->source->schema->targets.items;
    return split_role(&d->trainer->statistics.split, rows, i) != ROW_UNLABELLED &&
           !(target->levels.count && rows->targets[i * d->rows.targets] == CATEGORY_UNKNOWN);
}

/* The validation source, which has rows drawn from it by whoever reads it. */
typedef struct {
    row_source source, *original;
    drawing *drawing;
    size_t first, most; /* the first of its entries, and how many it may have */
    double share;
} tapped_source;

static status read_tapped(row_source *source, size_t most, raw_rows *rows)
{
    tapped_source *t = (tapped_source *)source;
    drawing *d = t->drawing;
    TRY(t->original->read(t->original, most, rows));
    for (size_t i = 0; i < rows->count; i++) {
        if (draw_takes(rows->first + i, t->share) && tells_apart(d, rows, i))
            TRY(draw_add(&d->rows, &d->trainer->statistics.split, rows, i, true));
        if (d->rows.count - t->first > t->most)
            draw_thin(&d->rows, t->first, 0, t->share /= 2);
    }
    return STATUS_OK;
}

static void seek_tapped(row_source *source, size_t row)
{
    row_source *original = ((tapped_source *)source)->original;
    original->seek(original, row);
}

static status read_through(void *context, row_source *source)
{
    const workplace *at = context;
    size_t left = range_length(held_out_rows_begin(source, at->ranks));
    for (raw_rows rows = {.count = 1}; left && rows.count; left -= rows.count) {
        TRY(source->read(source, left, &rows));
        TRY(communicator_check_loading(at->ranks));
        TRY(progress_report(at->progress, ACTIVITY, 1));
    }
    return STATUS_OK;
}

/* A validation source may not know its length, so the share is halved whenever it has given too
 * many: by each rank as it reads its part, and then by all together. */
static status draw_validation_source(drawing *d, row_source *source)
{
    communicator *ranks = d->trainer->at.ranks;
    size_t first = d->rows.count, most = d->rows.most_rows / 2;
    tapped_source tapped = {*source, source, d, first, most, .share = 1};
    tapped.source.read = read_tapped;
    tapped.source.seek = source->seek ? seek_tapped : NULL;
    tapped.source.narrow = NULL;
    TRY(d->reader.read(d->reader.context, &tapped.source));
    double share = tapped.share;
    TRY(communicator_least(ranks, &share, 1));
    for (uint64_t count = UINT64_MAX; count > most; share /= 2) {
        draw_thin(&d->rows, first, 0, share);
        count = d->rows.count - first;
        TRY(communicator_sum_words(ranks, &count, 1));
    }
    return draw_join(&d->rows, first, ranks);
}

static int compare_words(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key(const void *a, const void *b)
{
    return compare_words(((const drawn_row *)a)->key, ((const drawn_row *)b)->key);
}

static int by_place(const void *first, const void *second)
{
    double a = ((const drawn_row *)first)->place, b = ((const drawn_row *)second)->place;
    return (a > b) - (a < b);
}

static int by_fold(const void *first, const void *second)
{
    const drawn_row *a = first, *b = second;
    return a->fold != b->fold ? compare_words(a->fold, b->fold)
                              : compare_words(a->number, b->number);
}

/* Rows with one key go to one fold. Returns how many folds are worth holding out. */
static size_t deal_folds(drawing *d)
{
    qsort(d->rows.entries, d->rows.count, d->rows.entry_size, by_key);
    size_t keys = 0;
    for (size_t i = 0; i < d->rows.count; i++) {
        keys += i == 0 || draw_at(&d->rows, i)->key != draw_at(&d->rows, i - 1)->key;
        draw_at(&d->rows, i)->fold = (keys - 1) % SAMPLE_FOLDS;
    }
    size_t held =
        d->trainer->settings->preset == PRESET_SURROGATE ? HELD_FOR_SURROGATES : HELD_IN_FOLDS;
    return size_min(size_min(keys, SAMPLE_FOLDS),
                    divide_up(held * SAMPLE_FOLDS, size_max(d->rows.count, 1)));
}

/* Rows of one date stay together. */
static void hold_out_latest(drawing *d)
{
    qsort(d->rows.entries, d->rows.count, d->rows.entry_size, by_place);
    double bound = draw_at(&d->rows, d->rows.count / SAMPLE_FOLDS - 1)->place;
    for (size_t i = 0; i < d->rows.count && draw_at(&d->rows, i)->place <= bound; i++)
        draw_at(&d->rows, i)->fold = 0;
}

/* Returns the number of folds. Ordered rows are never scored on rows from before their own. */
static size_t choose_folds(drawing *d)
{
    const trainer *t = d->trainer;
    size_t held = t->statistics.rows[ROW_VALIDATES];
    if (t->problem.validation || held >= ENOUGH_HELD)
        return 1;
    if (!split_is_ordered(&t->statistics.split))
        return deal_folds(d);
    if (!held)
        hold_out_latest(d);
    return 1;
}

/* Classes that are numbers become the levels of a category, so that a fold which lacks a class
 * still has an output for it. */
static status fix_classes(trial_sample *s, const tally *classes)
{
    column *target = s->schema.targets.items;
    target->kind = COLUMN_CATEGORY;
    for (size_t c = 0; c < classes->count; c++)
        TRY(names_add(&target->levels, number_describe(classes->entries[c].value).text));
    for (size_t row = 0; row < s->rows; row++) {
        size_t level =
            isnan(s->targets[row])
                ? NAME_ABSENT
                : names_find(&target->levels, number_describe(s->targets[row] + 0.0).text);
        s->targets[row] = level == NAME_ABSENT ? NAN : (double)level;
    }
    return STATUS_OK;
}

static status unpack(trial_sample *s, drawing *d)
{
    qsort(d->rows.entries, d->rows.count, d->rows.entry_size, by_fold);
    s->rows = d->rows.count;
    TRY(ALLOCATE(&s->memory, s->inputs, s->rows * d->rows.inputs));
    TRY(ALLOCATE(&s->memory, s->targets, s->rows * d->rows.targets));
    if (d->trainer->problem.rows->weight_name)
        TRY(ALLOCATE(&s->memory, s->weights, s->rows));
    for (size_t row = 0; row < s->rows; row++) {
        const drawn_row *e = draw_at(&d->rows, row);
        memcpy(s->inputs + row * d->rows.inputs, e->values, d->rows.inputs * sizeof(double));
        memcpy(s->targets + row * d->rows.targets, e->values + d->rows.inputs,
               d->rows.targets * sizeof(double));
        if (s->weights)
            s->weights[row] = e->weight;
        if (e->fold < SAMPLE_FOLDS) {
            range *fold = &s->folds[e->fold];
            *fold = (range){fold->end ? fold->begin : row, row + 1};
        }
    }
    s->fingerprint = hash_words(d->trainer->statistics.fingerprint, d->rows.entries,
                                d->rows.count * d->rows.entry_size / sizeof(uint64_t));
    size_t held = range_length(s->folds[0]);
    if (held == 0 || held == s->rows)
        s->fold_count = 0;
    return STATUS_OK;
}

static status make_sample(trial_sample *s, drawing *d)
{
    const trainer *t = d->trainer;
    bool is_new = t->state->origin == ORIGIN_NOTHING;
    if (!d->rows.most_rows)
        TRY(draw_own_rows(d));
    draw_settle(&d->rows, training_rows(&t->statistics), t->statistics.rows[ROW_VALIDATES]);
    TRY(draw_join(&d->rows, 0, t->at.ranks));
    if (d->rows.count < FEWEST_ROWS)
        return STATUS_OK;
    if (t->problem.validation)
        TRY(draw_validation_source(d, t->problem.validation));
    s->is_whole = training_rows(&t->statistics) <= d->rows.most_rows;
    s->fold_count = choose_folds(d);
    TRY(unpack(s, d));
    TRY(schema_copy(&s->schema, t->problem.rows->schema));
    bool has_numbered_classes = t->settings->task == TASK_CLASSIFICATION && d->rows.targets == 1 &&
                                !s->schema.targets.items->levels.count;
    return is_new && has_numbered_classes ? fix_classes(s, &t->statistics.classes) : STATUS_OK;
}

status sample_take(trial_sample *s, trainer *t, const validation_reader *reader)
{
    drawing d = {t, t->statistics.drawn,
                 reader ? *reader : (validation_reader){read_through, &t->at}};
    t->statistics.drawn = (draw){0};
    status result = make_sample(s, &d);
    draw_free(&d.rows);
    return communicator_agree(t->at.ranks, result);
}

/* The rows outside a fold lie before it and after it, and a read takes from just one side. */
static status read_fold(row_source *source, size_t most, raw_rows *rows)
{
    fold_source *f = (fold_source *)source;
    const trial_sample *s = f->sample;
    bool is_before = !f->is_inside && f->next_row < f->fold.begin;
    size_t at = f->next_row + (f->is_inside ? f->fold.begin
                               : is_before  ? 0
                                            : range_length(f->fold));
    size_t left = (is_before ? f->fold.begin : source->rows) - f->next_row;
    *rows = (raw_rows){.first = f->next_row,
                       .count = size_min(most, left),
                       .inputs = s->inputs + at * s->schema.inputs.width,
                       .targets = s->targets + at * s->schema.targets.width,
                       .weights = s->weights ? s->weights + at : NULL,
                       .source = source};
    f->next_row += rows->count;
    return STATUS_OK;
}

static void seek_in_fold(row_source *source, size_t row)
{
    ((fold_source *)source)->next_row = size_min(row, source->rows);
}

static place_text place_in_fold(const raw_rows *rows, size_t i)
{
    (void)rows, (void)i;
    return (place_text){"a row of the data"};
}

fold_source sample_fold(const trial_sample *s, size_t fold, bool is_inside)
{
    size_t inside = range_length(s->folds[fold]);
    row_source source = {.name = "the trials' sample",
                         .schema = &s->schema,
                         .weight_name = s->weights ? "weight" : NULL,
                         .rows = is_inside ? inside : s->rows - inside,
                         .read = read_fold,
                         .seek = seek_in_fold,
                         .place = place_in_fold};
    return (fold_source){source, s, s->folds[fold], is_inside, 0};
}

void sample_free(trial_sample *s)
{
    schema_free(&s->schema);
    pool_free(&s->memory);
    *s = (trial_sample){0};
}
