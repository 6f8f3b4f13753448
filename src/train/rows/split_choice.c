/* Choosing --split from the rows. docs/validation.md gives the rules. */
#include "train/rows/split_choice.h"

#include <math.h>

#include "train/rows/column_names.h"
#include "train/rows/split.h"

enum { FEWEST_DATES = 10, FEWEST_CONTENTS = 30, MOST_SETTINGS = 32 };

/* Trials hold rows out even where the run does not. */
bool split_is_open(const settings *s, bool has_validation_source)
{
    return !settings_has(s, "split") && !has_validation_source &&
           (s->validation > 0 || s->preset != PRESET_PLAIN || s->tries.count);
}

status split_settle(settings *s, split_kind kind, const char *column, const char *reason)
{
    TRY(settings_suggest(s, "split", "%s%s%s", split_names[kind], column ? ":" : "",
                         column ? column : ""));
    s->split.reason = reason;
    return STATUS_OK;
}

/* Several series, one after another, also go one way nearly all the time. */
status split_consider_dates(settings *s, const char *name, series values, bool is_date)
{
    series_outline o = series_describe(values);
    bool are_seconds = name_suggests_position(name) && o.least > 1e8 && o.greatest < 1e10;
    size_t along = size_max(o.rises, o.falls), against = size_min(o.rises, o.falls);
    if (settings_has(s, "split") || !(is_date || are_seconds || name_suggests_date(name)) ||
        along < FEWEST_DATES || 9 * against > along || 2 * o.present < values.count)
        return STATUS_OK;
    return split_settle(s, SPLIT_LAST, name, "the rows are in date order");
}

/* How many combinations the inputs can make, if each is a category or has a few settings. */
static status count_combinations(const glimpse *g, pool *scratch, double *combinations)
{
    const columns *inputs = &g->rows.source->schema->inputs;
    *combinations = 1;
    for (size_t v = 0; v < inputs->width && isfinite(*combinations); v++) {
        ranking r;
        TRY(series_rank(glimpse_input(g, v), scratch, &r));
        bool is_few =
            r.distinct <= MOST_SETTINGS || columns_holding(inputs, v)->kind == COLUMN_CATEGORY;
        *combinations *= is_few ? (double)(r.distinct + (r.count < g->rows.count)) : INFINITY;
        pool_release(scratch, r.items);
    }
    return STATUS_OK;
}

/* Whether rows repeat as new rows will, because there are few for them to be. Copies do not. */
static status repeats_by_nature(const glimpse *g, pool *scratch, bool *repeats)
{
    size_t count = g->rows.count, commonest = 0, disagreements = 0;
    double *contents = NULL, combinations = 0;
    ranking r;
    TRY(ALLOCATE(scratch, contents, count + 1));
    for (size_t i = 0; i < count; i++)
        contents[i] = (double)(split_content(&g->rows, i) >> 11);
    TRY(series_rank((series){contents, 1, count}, scratch, &r));
    series target = glimpse_target(g, 0);
    for (size_t i = 0, start = 0; i < count; i++) {
        start = r.items[i].value == r.items[start].value ? start : i;
        commonest = size_max(commonest, i - start + 1);
        disagreements += series_at(target, r.items[i].row) != series_at(target, r.items[start].row);
    }
    *repeats = r.distinct < count && (r.distinct < FEWEST_CONTENTS || commonest > count / 10);
    if (*repeats || r.distinct == count)
        return STATUS_OK;
    TRY(count_combinations(g, scratch, &combinations));
    double by_chance = -combinations * expm1(-(double)count / combinations);
    *repeats = combinations <= 4 * (double)g->rows.source->rows &&
               (disagreements > (count - r.distinct) / 20 || (double)r.distinct >= by_chance / 2);
    return STATUS_OK;
}

static status choose_by_look(settings *s, glimpse *g)
{
    const columns *inputs = &g->rows.source->schema->inputs;
    size_t value = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; value += c++->width)
        if (c->width == 1 && (c->kind == COLUMN_DATE || c->kind == COLUMN_NUMBER))
            TRY(split_consider_dates(s, c->name, glimpse_input(g, value), c->kind == COLUMN_DATE));
    if (settings_has(s, "split"))
        return STATUS_OK;
    bool repeats = false;
    TRY(repeats_by_nature(g, &g->memory, &repeats));
    return repeats ? split_settle(s, SPLIT_RANDOM, NULL, "a few combinations of inputs recur")
                   : split_settle(s, SPLIT_CONTENT, NULL, "no groups or date order were found");
}

status split_choose(settings *s, row_source *source)
{
    if (source->key_name)
        return split_settle(s, SPLIT_GROUP, source->key_name, "the rows come in groups");
    glimpse g = {0};
    status result = glimpse_take(&g, source);
    if (result == STATUS_OK)
        result = choose_by_look(s, &g);
    glimpse_free(&g);
    return result;
}
