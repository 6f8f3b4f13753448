/* Where a split parts the validation rows from the others. */
#include "train/rows/split_bound.h"

#include <math.h>

#include "train/rows/moments.h"
#include "train/rows/own_rows.h"

/* Rows whose places are ranked; and the values in a table so large that its contents' hashes are
 * surely even. */
enum { MOST_PLACES = 1 << 18, SURELY_EVEN = 1 << 20 };

typedef struct {
    double *items;
    size_t count;
} places;

typedef struct {
    const split *split;
    places found;
    bool lacks_group; /* in some row, whose place then follows from all its inputs */
} survey;

static status note_place(void *context, const raw_rows *rows, size_t i)
{
    survey *v = context;
    if (split_role(v->split, rows, i) == ROW_UNLABELLED)
        return STATUS_OK;
    v->found.items[v->found.count++] = split_place(v->split, rows, i);
    v->lacks_group |= v->split->kind == SPLIT_GROUP && isnan(split_named_value(v->split, rows, i));
    return STATUS_OK;
}

/* The places of this rank's part of some rows, which are drawn from all over the table. */
static status read_places(survey *v, row_source *source, communicator *ranks, const progress *p)
{
    size_t input = v->split->input;
    range named = source->key_name || input == NAME_ABSENT ? (range){0} : (range){input, input + 1};
    random_choice drawn = {random_key(0, RANDOM_SPLIT), size_min(source->rows, MOST_PLACES),
                           source->rows};
    own_rows pass = {
        source,     ranks, p,      "splitting the rows",
        note_place, v,     &drawn, .inputs = v->split->kind == SPLIT_CONTENT ? NULL : &named};
    TRY(own_rows_visit(&pass));
    if (!v->lacks_group)
        return STATUS_OK;
    v->found.count = 0;
    pass.inputs = NULL;
    return own_rows_visit(&pass);
}

/* The place that holds out nearest to the share and leaves some rows, or else -infinity. */
static double nearest_bound(places sorted, double share)
{
    double wanted = share * (double)sorted.count, bound = -INFINITY, miss = INFINITY;
    for (size_t held = 1; held < sorted.count; held++)
        if (sorted.items[held - 1] < sorted.items[held] && fabs((double)held - wanted) < miss) {
            miss = fabs((double)held - wanted);
            bound = sorted.items[held - 1];
        }
    return bound;
}

/* A bound that is fixed keeps every row on its side as the table grows. With few rows or groups,
 * though, chance can leave a side far too small. */
static bool is_near_enough(const split *s, places all)
{
    double held = 0, count = (double)all.count;
    for (size_t i = 0; i < all.count; i++)
        held += all.items[i] <= s->bound;
    return held >= s->share * count / 2 && held <= 2 * s->share * count &&
           count - held >= (1 - s->share) * count / 2;
}

/* Each fold ends as near to its share as it can, while it leaves some rows for each that follows.
 * Ordered rows must also leave some that are in no fold. */
static status bound_folds(split *s, places sorted)
{
    size_t left = 0, held = 0, needed = s->folds + split_is_ordered(s);
    for (size_t i = 0; i < sorted.count; i++)
        left += i == 0 || sorted.items[i - 1] < sorted.items[i];
    if (left < needed)
        return REFUSE("--folds %zu needs %zu %s, and there are only %zu: give fewer --folds%s",
                      s->folds, needed,
                      s->kind == SPLIT_GROUP     ? "groups"
                      : s->kind == SPLIT_LAST    ? "different times"
                      : s->kind == SPLIT_CONTENT ? "different rows with a target"
                                                 : "rows with a target",
                      left, s->kind == SPLIT_RANDOM ? "" : ", or another --split");
    for (size_t fold = 0; fold < s->folds; fold++, needed--) {
        double wanted = (double)(fold + 1) * s->share * (double)sorted.count;
        for (size_t begin = held, end = held; left >= needed; held = end, left--) {
            while (end < sorted.count && sorted.items[end] == sorted.items[held])
                end++;
            if (held > begin && (double)(held + end) / 2 > wanted)
                break;
        }
        s->fold_bounds[fold] = needed == 1 ? 1 : sorted.items[held - 1];
    }
    return STATUS_OK;
}

static status find_bound(split *s, row_source *source, communicator *ranks, const progress *p,
                         pool *scratch)
{
    range mine = range_part(source->rows, 1, ranks->rank, ranks->size);
    survey v = {.split = s};
    byte_buffer joined;
    double *spare = NULL;
    TRY(ALLOCATE(scratch, v.found.items, size_min(range_length(mine), MOST_PLACES) + 1));
    TRY(read_places(&v, source, ranks, p));
    TRY(communicator_join(ranks, scratch, v.found.items, v.found.count, sizeof(double), &joined));
    places all = {(double *)(void *)joined.bytes, joined.size / sizeof(double)};
    if (!s->folds && s->kind != SPLIT_LAST && is_near_enough(s, all))
        return STATUS_OK;
    TRY(ALLOCATE(scratch, spare, all.count + 1));
    sort_present(all.items, spare, all.count);
    if (s->folds)
        return bound_folds(s, all);
    s->bound = nearest_bound(all, s->share);
    return STATUS_OK;
}

status split_find_bound(split *s, row_source *source, communicator *ranks, const progress *p)
{
    bool is_large =
        source->rows > 10000 && source->rows * source->schema->inputs.width > SURELY_EVEN;
    bool is_even =
        s->kind == SPLIT_RANDOM ? is_large || !s->folds : is_large && s->kind == SPLIT_CONTENT;
    if (s->share == 0 || is_even || source->keys_are_folds)
        return STATUS_OK;
    pool scratch = {0};
    status result = find_bound(s, source, ranks, p, &scratch);
    pool_free(&scratch);
    return result;
}
