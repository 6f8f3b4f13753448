/* The rows that trials are run on. */
#include "learn/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 20000,     /* to train on; half as many may be held out */
    MOST_VALUES = 3000000, /* which bounds a wide table's rows, down to FEWEST_WIDE_ROWS */
    FEWEST_WIDE_ROWS = 1000,
    ENOUGH_HELD = 400,         /* fewer would pick noise, so several folds are used, */
    HELD_IN_FOLDS = 600,       /* as many as hold this many rows */
    HELD_FOR_SURROGATES = 150, /* whose errors differ by factors */
    FEWEST_ROWS = 2 * SAMPLE_FOLDS
};

/* A drawn row, as it passes between ranks. */
typedef struct {
    uint64_t number, key;
    uint64_t fold; /* 0 for a row that validates, else SAMPLE_FOLDS, until they are dealt anew */
    double place;  /* in the split */
    double weight, values[]; /* the inputs, then the targets */
} entry;

typedef struct {
    trainer *trainer;
    size_t inputs, targets, entry_size;
    size_t most_rows;
    char *entries;
    size_t count, capacity; /* in entries, and in bytes */
} drawing;

static entry *entry_at(const drawing *d, size_t i)
{
    return (entry *)(void *)(d->entries + i * d->entry_size);
}

static bool is_drawn(size_t number, double share)
{
    return random_unit(random_key(0, RANDOM_TRIALS), number) < share;
}

static status add_row(drawing *d, const raw_rows *rows, size_t i, bool validates)
{
    const split *s = &d->trainer->statistics.split;
    TRY(RESERVE(d->entries, d->capacity, (d->count + 1) * d->entry_size));
    entry *e = entry_at(d, d->count++);
    *e = (entry){rows->first + i, split_key(s, rows, i), validates ? 0 : SAMPLE_FOLDS,
                 split_place(s, rows, i), rows->weights ? rows->weights[i] : 1};
    memcpy(e->values, rows->inputs + i * d->inputs, d->inputs * sizeof(double));
    memcpy(e->values + d->inputs, rows->targets + i * d->targets, d->targets * sizeof(double));
    return STATUS_OK;
}

static status report(const drawing *d, double fraction)
{
    TRY(communicator_check_loading(d->trainer->at.ranks));
    return progress_report(d->trainer->at.progress, "drawing rows for trials", fraction);
}

/* The rows that are learnt before any validate. */
static size_t training_rows(const statistics *v)
{
    return v->rows[ROW_TRAINS] - (v->split.refits ? v->rows[ROW_VALIDATES] : 0);
}

/* Each rank draws from its own part of the table. */
static status draw_own_rows(drawing *d)
{
    const statistics *v = &d->trainer->statistics;
    const communicator *ranks = d->trainer->at.ranks;
    row_source *source = d->trainer->problem.rows;
    const double shares[ROW_ROLES] = {
        [ROW_TRAINS] = (double)d->most_rows / (double)training_rows(v),
        [ROW_VALIDATES] = (double)d->most_rows / 2 / fmax((double)v->rows[ROW_VALIDATES], 1)};
    range mine = range_part(source->rows, 1, ranks->rank, ranks->size);
    source->seek(source, mine.begin);
    for (size_t row = mine.begin; row < mine.end;) {
        raw_rows rows;
        TRY(source->read(source, mine.end - row, &rows));
        for (size_t i = 0; i < rows.count; i++, row++) {
            if (!is_drawn(row, fmax(shares[ROW_TRAINS], shares[ROW_VALIDATES])))
                continue;
            row_role role = split_role(&v->split, &rows, i);
            if (is_drawn(row, shares[role]))
                TRY(add_row(d, &rows, i, role == ROW_VALIDATES));
        }
        TRY(report(d, (double)(row - mine.begin) / (double)range_length(mine)));
    }
    return STATUS_OK;
}

static status join_ranks(drawing *d)
{
    pool scratch = {0};
    byte_buffer all;
    status s = communicator_join(d->trainer->at.ranks, &scratch, d->entries, d->count,
                                 d->entry_size, &all);
    if (s == STATUS_OK)
        s = RESERVE(d->entries, d->capacity, all.size + 1);
    if (s == STATUS_OK) {
        memcpy(d->entries, all.bytes, all.size);
        d->count = all.size / d->entry_size;
    }
    pool_free(&scratch);
    return s;
}

/* Keeps those of the entries from `first` on that a smaller share still draws. */
static void thin(drawing *d, size_t first, double share)
{
    size_t kept = first;
    for (size_t i = first; i < d->count; i++)
        if (is_drawn(entry_at(d, i)->number, share))
            memmove(entry_at(d, kept++), entry_at(d, i), d->entry_size);
    d->count = kept;
}

/* A label that training never saw would add the same large loss to every score. */
static bool tells_apart(const drawing *d, const raw_rows *rows, size_t i)
{
    const column *target = rows->source->schema->targets.items;
    return split_role(&d->trainer->statistics.split, rows, i) != ROW_UNLABELLED &&
           !(target->levels.count && rows->targets[i * d->targets] == CATEGORY_UNKNOWN);
}

/* A validation source may not know its length, so the share is halved whenever it has given too
 * many. */
static status draw_validation_source(drawing *d, row_source *source)
{
    size_t first = d->count;
    double share = 1;
    if (source->seek)
        source->seek(source, 0);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++) {
            if (is_drawn(rows.first + i, share) && tells_apart(d, &rows, i))
                TRY(add_row(d, &rows, i, true));
            if (d->count - first > d->most_rows / 2)
                thin(d, first, share /= 2);
        }
        TRY(report(d, 1));
    }
    return STATUS_OK;
}

static int compare_words(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_key(const void *a, const void *b)
{
    return compare_words(((const entry *)a)->key, ((const entry *)b)->key);
}

static int by_place(const void *first, const void *second)
{
    double a = ((const entry *)first)->place, b = ((const entry *)second)->place;
    return (a > b) - (a < b);
}

static int by_fold(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    return a->fold != b->fold ? compare_words(a->fold, b->fold)
                              : compare_words(a->number, b->number);
}

/* Rows with one key go to one fold. Returns how many folds are worth holding out. */
static size_t deal_folds(drawing *d)
{
    qsort(d->entries, d->count, d->entry_size, by_key);
    size_t keys = 0;
    for (size_t i = 0; i < d->count; i++) {
        keys += i == 0 || entry_at(d, i)->key != entry_at(d, i - 1)->key;
        entry_at(d, i)->fold = (keys - 1) % SAMPLE_FOLDS;
    }
    size_t held =
        d->trainer->settings->preset == PRESET_SURROGATE ? HELD_FOR_SURROGATES : HELD_IN_FOLDS;
    return size_min(size_min(keys, SAMPLE_FOLDS), divide_up(held * SAMPLE_FOLDS, d->count));
}

/* Rows of one date stay together. */
static void hold_out_latest(drawing *d)
{
    qsort(d->entries, d->count, d->entry_size, by_place);
    double bound = entry_at(d, d->count / SAMPLE_FOLDS - 1)->place;
    for (size_t i = 0; i < d->count && entry_at(d, i)->place <= bound; i++)
        entry_at(d, i)->fold = 0;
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
    qsort(d->entries, d->count, d->entry_size, by_fold);
    s->rows = d->count;
    TRY(ALLOCATE(&s->memory, s->inputs, s->rows * d->inputs));
    TRY(ALLOCATE(&s->memory, s->targets, s->rows * d->targets));
    if (d->trainer->problem.rows->weight_name)
        TRY(ALLOCATE(&s->memory, s->weights, s->rows));
    for (size_t row = 0; row < s->rows; row++) {
        const entry *e = entry_at(d, row);
        memcpy(s->inputs + row * d->inputs, e->values, d->inputs * sizeof(double));
        memcpy(s->targets + row * d->targets, e->values + d->inputs, d->targets * sizeof(double));
        if (s->weights)
            s->weights[row] = e->weight;
        if (e->fold < SAMPLE_FOLDS) {
            range *fold = &s->folds[e->fold];
            *fold = (range){fold->end ? fold->begin : row, row + 1};
        }
    }
    s->fingerprint = hash_words(d->trainer->statistics.fingerprint, d->entries,
                                d->count * d->entry_size / sizeof(uint64_t));
    size_t held = range_length(s->folds[0]);
    if (held == 0 || held == s->rows)
        s->fold_count = 0;
    return STATUS_OK;
}

static status draw(trial_sample *s, drawing *d)
{
    const trainer *t = d->trainer;
    bool is_new = t->state->origin == ORIGIN_NOTHING;
    TRY(draw_own_rows(d));
    TRY(join_ranks(d));
    if (d->count < FEWEST_ROWS)
        return STATUS_OK;
    if (t->problem.validation)
        TRY(draw_validation_source(d, t->problem.validation));
    s->is_whole = training_rows(&t->statistics) <= d->most_rows;
    s->fold_count = choose_folds(d);
    TRY(unpack(s, d));
    TRY(schema_copy(&s->schema, t->problem.rows->schema));
    bool has_numbered_classes = t->settings->task == TASK_CLASSIFICATION && d->targets == 1 &&
                                !s->schema.targets.items->levels.count;
    return is_new && has_numbered_classes ? fix_classes(s, &t->statistics.classes) : STATUS_OK;
}

status sample_take(trial_sample *s, trainer *t)
{
    const schema *columns = t->problem.rows->schema;
    size_t values = columns->inputs.width + columns->targets.width;
    drawing d = {t, columns->inputs.width, columns->targets.width,
                 sizeof(entry) + values * sizeof(double),
                 .most_rows = size_clamp(MOST_VALUES / values, FEWEST_WIDE_ROWS, MOST_ROWS)};
    status result = draw(s, &d);
    free(d.entries);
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
