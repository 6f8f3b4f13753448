/* Tells a row counter from a step number, by what the target does along it. */
#include "train/rows/counters.h"

#include <math.h>

#include "train/rows/column_names.h"

enum {
    FEWEST_ROWS = 20,
    FEWEST_TO_SEE_A_DRIFT = 100,
    MOST_GAP = 4, /* on average, between the numbers of rows that were shuffled or thinned out */
    PARTS = 8,
    MOST_SEARCHED = 16 /* targets, and inputs that a target is multiplied by */
};

/* The targets in the counter's order, with rows that lack one left out. */
typedef struct {
    double *values, *places; /* the targets, and the counter's values */
    size_t count;
} course;

static void follow(course *c, const ranking *order, series target, const series *factor)
{
    double mean = 0, factor_mean = 0;
    for (size_t pass = 0; pass < 2; pass++) {
        double sum = 0, factor_sum = 0;
        c->count = 0;
        for (const ranked_row *r = order->items; r < order->items + order->count; r++) {
            double y = series_at(target, r->row), x = factor ? series_at(*factor, r->row) : 0;
            if (isnan(y) || isnan(x))
                continue;
            sum += y;
            factor_sum += x;
            c->places[c->count] = r->value;
            c->values[c->count++] = factor ? (y - mean) * (x - factor_mean) : y;
        }
        mean = sum / fmax((double)c->count, 1);
        factor_mean = factor_sum / fmax((double)c->count, 1);
    }
}

static double slope_before(const course *c, size_t i)
{
    return (c->values[i] - c->values[i - 1]) / (c->places[i] - c->places[i - 1]);
}

/* The slopes of a sorted sample are as uneven as they are large. Those of a function are not. */
static bool is_smooth(const course *c)
{
    double steps = 0, bends = 0;
    for (size_t i = 2; i < c->count; i++) {
        steps += fabs(slope_before(c, i));
        bends += fabs(slope_before(c, i) - slope_before(c, i - 1));
    }
    return bends < steps / 2;
}

/* The chance that two rows drawn at random differ. */
static double chance_of_change(const ranking *r)
{
    double same = 0;
    for (size_t i = 0, start = 0; i < r->count; i++) {
        start = r->items[i].value == r->items[start].value ? start : i;
        same += 2 * (double)(i - start) + 1;
    }
    return 1 - same / ((double)r->count * (double)r->count);
}

static status find_sorting(const course *c, bool is_position, pool *scratch, bool *is_sorted)
{
    series along = {c->values, 1, c->count};
    series_outline o = series_describe(along);
    ranking values;
    TRY(series_rank(along, scratch, &values));
    size_t changes = o.rises + o.falls;
    bool has_classes = values.distinct <= c->count / 4;
    if (!has_classes)
        *is_sorted = !is_position && size_min(o.rises, o.falls) <= changes / 50 && !is_smooth(c);
    else if (is_position) /* a quantity that is rounded also comes in runs */
        *is_sorted = changes && changes < values.distinct && o.is_whole && values.distinct <= 20;
    else
        *is_sorted =
            changes && (changes < values.distinct ||
                        (double)changes < 0.15 * chance_of_change(&values) * (double)c->count);
    return STATUS_OK;
}

/* Whether neighbours are alike, or parts of the course differ, beyond what chance does about once
 * in a thousand times. */
static bool drifts(const course *c)
{
    double count = (double)c->count, mean = 0, squares = 0, products = 0, between = 0;
    double parts[PARTS] = {0};
    for (size_t i = 0; i < c->count; i++)
        mean += c->values[i] / count;
    for (size_t i = 0; i < c->count; i++) {
        double y = c->values[i] - mean;
        squares += y * y;
        products += i ? y * (c->values[i - 1] - mean) : 0;
        parts[i * PARTS / c->count] += y;
    }
    for (size_t i = 0; i < PARTS; i++)
        between += parts[i] * parts[i] * PARTS;
    return fabs(products) * sqrt(count) > 3.5 * squares || between > 25 * squares;
}

/* The target may drift, or its slope by another input may. */
static bool anything_follows(const glimpse *g, size_t value, const ranking *order, course *c)
{
    const schema *columns = g->rows.source->schema;
    size_t inputs = size_min(columns->inputs.width, MOST_SEARCHED);
    for (size_t t = 0; t < size_min(columns->targets.width, MOST_SEARCHED); t++)
        for (size_t i = 0; i <= inputs; i++) {
            series factor = glimpse_input(g, i < inputs ? i : value);
            follow(c, order, glimpse_target(g, t), i < inputs ? &factor : NULL);
            if (i != value && drifts(c))
                return true;
        }
    return false;
}

static status judge_order(const glimpse *g, size_t value, bool is_position, bool counts_exactly,
                          pool *scratch, counter_verdict *verdict)
{
    ranking order;
    course c = {0};
    TRY(series_rank(glimpse_input(g, value), scratch, &order));
    if (order.distinct < order.count)
        return STATUS_OK;
    TRY(ALLOCATE(scratch, c.values, order.count));
    TRY(ALLOCATE(scratch, c.places, order.count));
    for (size_t t = 0; t < size_min(g->rows.source->schema->targets.width, MOST_SEARCHED); t++) {
        bool is_sorted = false;
        follow(&c, &order, glimpse_target(g, t), NULL);
        if (c.count >= FEWEST_ROWS)
            TRY(find_sorting(&c, is_position, scratch, &is_sorted));
        if (is_sorted) {
            *verdict = COUNTER_LEAKS;
            return STATUS_OK;
        }
    }
    if (counts_exactly && !is_position && c.count >= FEWEST_TO_SEE_A_DRIFT &&
        !anything_follows(g, value, &order, &c))
        *verdict = COUNTER_IDLE;
    return STATUS_OK;
}

status counter_judge(const glimpse *g, size_t value, const char *name, counter_verdict *verdict)
{
    series_outline o = series_describe(glimpse_input(g, value));
    double span = o.greatest - o.least + 1, rows = (double)g->rows.source->rows;
    bool is_in_order = size_max(o.rises, o.falls) + 1 == o.present;
    *verdict = COUNTER_NONE;
    if (!o.is_whole || o.present < size_max(g->rows.count, FEWEST_ROWS) ||
        span < (double)o.present || !(is_in_order || span <= MOST_GAP * rows))
        return STATUS_OK;
    pool scratch = {0};
    status s = judge_order(g, value, name_suggests_position(name), is_in_order && span <= rows,
                           &scratch, verdict);
    pool_free(&scratch);
    return s;
}
