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
           (s->validation > 0 || s->folds || s->preset != PRESET_PLAIN || s->tries.count);
}

status split_settle(settings *s, split_kind kind, const char *column, const char *reason)
{
    TRY(settings_suggest(s, "split", "%s%s%s", split_names[kind], column ? ":" : "",
                         column ? column : ""));
    s->split.reason = reason;
    return STATUS_OK;
}

/* Since 1970, in seconds or in thousandths of them, down to nanoseconds. */
static bool are_clock_readings(series_outline o)
{
    for (int power = 0; power <= 9; power += 3)
        if (o.least > 1e8 * pow(10, power) && o.greatest < 1e10 * pow(10, power))
            return true;
    return false;
}

/* Such as 20240131. */
static bool are_dates_in_digits(series values, series_outline o)
{
    bool are_dates = o.is_whole && o.least > 18000000 && o.greatest < 22000000;
    for (size_t row = 0; are_dates && row < values.count; row++) {
        double day = fmod(series_at(values, row), 100),
               month = fmod(series_at(values, row), 1e4) / 100;
        are_dates = isnan(day) || (day >= 1 && day <= 31 && month >= 1 && month < 13);
    }
    return are_dates;
}

/* Several series, one after another, also go one way nearly all the time. */
status split_consider_dates(settings *s, const char *name, series values, bool is_date)
{
    series_outline o = series_describe(values);
    bool are_dates = is_date || name_suggests_date(name) || are_dates_in_digits(values, o) ||
                     (name_suggests_time(name) && are_clock_readings(o));
    size_t along = size_max(o.rises, o.falls), against = size_min(o.rises, o.falls);
    if (settings_has(s, "split") || !are_dates || along < FEWEST_DATES || 9 * against > along ||
        2 * o.present < values.count)
        return STATUS_OK;
    return split_settle(s, SPLIT_LAST, name, "the rows are in date order");
}

static bool find_numbers(const glimpse *g, const char *name, series *values)
{
    const columns *inputs = &g->rows.source->schema->inputs;
    size_t value = split_find_input(inputs, name);
    if (value == NAME_ABSENT || columns_holding(inputs, value)->kind != COLUMN_NUMBER)
        return false;
    *values = glimpse_input(g, value);
    return true;
}

/* No one column orders such rows, so the file must: it may never go back by a month. */
static bool follows_years_and_months(const glimpse *g)
{
    series years, months;
    if (!find_numbers(g, "year", &years) || !find_numbers(g, "month", &months))
        return false;
    size_t rises = 0, falls = 0;
    for (size_t row = 1; row < g->rows.count; row++) {
        double step = 12 * (series_at(years, row) - series_at(years, row - 1)) +
                      series_at(months, row) - series_at(months, row - 1);
        rises += step > 0;
        falls += step < 0;
    }
    return rises >= FEWEST_DATES && !falls;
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
    if (follows_years_and_months(g))
        return split_settle(s, SPLIT_LAST, NULL, "the rows are in order of year and month");
    bool repeats = false;
    TRY(repeats_by_nature(g, &g->memory, &repeats));
    return repeats ? split_settle(s, SPLIT_RANDOM, NULL, "a few combinations of inputs recur")
                   : split_settle(s, SPLIT_CONTENT, NULL, "no groups or date order were found");
}

status split_choose(settings *s, row_source *source, communicator *ranks)
{
    if (source->key_name)
        return split_settle(s, SPLIT_GROUP, source->key_name, "the rows come in groups");
    glimpse g = {0};
    status result = glimpse_take(&g, source, ranks);
    if (result == STATUS_OK)
        result = choose_by_look(s, &g);
    glimpse_free(&g);
    return result;
}
