/* Fitting a featuriser to the training rows' statistics. */
#include "train/setup/fit_features.h"

#include <math.h>

#include "train/setup/ordinary.h"

/* A category with fewer rows than RARE_BELOW shares one input with the other rare ones, unless the
 * table is so small that every row counts. Where more than MOST_ONE_HOT levels repeat, every level
 * has an embedding instead. */
enum { RARE_BELOW = 3, FEW_ROWS = 100, MOST_ONE_HOT = 256 };

/* A day of the year can be learnt only if it comes round again, and in enough rows. */
enum { CALENDAR_DAYS = 550, CALENDAR_ROWS = 500 };

typedef struct {
    featuriser *features;
    const settings *settings;
    const statistics *statistics;
    value_sample sample;
    size_t knot_count, level_count;
} fitter;

/* An outer bin that goes on must not be so narrow that its slope is noise. */
static size_t widen_outer_bins(double *knots, size_t count, size_t bins)
{
    double narrowest = (knots[count - 1 - count / 4] - knots[count / 4]) / (8 * (double)bins);
    size_t kept = 1;
    for (size_t k = 1; k + 1 < count; k++)
        if (knots[k] - knots[0] >= narrowest && knots[count - 1] - knots[k] >= narrowest)
            knots[kept++] = knots[k];
    knots[kept] = knots[count - 1];
    return kept + 1;
}

/* Knots at equal steps of probability. Ties merge bins, and one bin would add nothing. */
static void fit_bins(fitter *t, size_t value, value_summary ordinary)
{
    featuriser *f = t->features;
    double *knots = f->knots + t->knot_count;
    size_t count = 0, bins = t->settings->bins;
    for (size_t k = 0; k <= bins; k++) {
        double quantile = t->sample.sorted[size_scale(t->sample.count - 1, k, bins)];
        float knot =
            featuriser_slot(f, value, fmin(fmax(quantile, ordinary.least), ordinary.greatest));
        if (isfinite(knot) && (count == 0 || knot > knots[count - 1] + 1e-30))
            knots[count++] = knot;
    }
    if (count > 2 && !f->soft_clip)
        count = widen_outer_bins(knots, count, bins);
    if (count > 2) {
        f->bin_count[value] = (double)count - 1;
        f->bins_continue = !f->soft_clip;
        t->knot_count += count;
    }
}

/* With no soft clip, one stray would outweigh all the other rows in training or in validation. So
 * on a side that has any, a number goes no further than one more width of its ordinary range. */
static void fit_holds(featuriser *f, size_t value, value_summary ordinary)
{
    double width = ordinary.greatest - ordinary.least;
    if (ordinary.strays_below)
        f->hold_low[value] = featuriser_slot(f, value, ordinary.least - width);
    if (ordinary.strays_above)
        f->hold_high[value] = featuriser_slot(f, value, ordinary.greatest + width);
    f->has_holds |= ordinary.strays_below || ordinary.strays_above;
}

/* Pixels share one spread. With its own, a pixel that is nearly always dark would be huge when lit.
 */
static double pooled_deviation(const statistics *v, size_t first, size_t count)
{
    double squares = 0;
    for (size_t value = first; value < first + count; value++)
        squares += pow(statistics_deviation(v, value), 2);
    return sqrt(squares / (double)count);
}

/* `pooled` is the spread that the value's block shares, or 0. */
static void fit_number(fitter *t, size_t value, double pooled)
{
    featuriser *f = t->features;
    const statistics *v = t->statistics;
    const value_sample *sample = &t->sample;
    scale_kind scale = t->settings->scale;
    value_summary ordinary = summary_of_all(v, value);
    t->sample.count = 0;
    if (ordinary.deviation > 0 && (pooled == 0 || t->settings->bins))
        ordinary = summary_of_ordinary(&t->sample, value);
    double centre = ordinary.mean, spread = ordinary.deviation;
    if (scale == SCALE_ROBUST && pooled == 0 && sample->count) {
        double quartiles = sorted_quantile(sample->sorted, sample->count, 0.75) -
                           sorted_quantile(sample->sorted, sample->count, 0.25);
        centre = sorted_quantile(sample->sorted, sample->count, 0.5);
        spread = isnormal(quartiles) ? quartiles : spread;
    }
    f->scaling.transform[value] = v->transforms.transform[value];
    f->scaling.unit[value] = v->transforms.unit[value];
    f->least[value] = scaling_untransform(&f->scaling, value, ordinary.least);
    f->greatest[value] = scaling_untransform(&f->scaling, value, ordinary.greatest);
    if (scale != SCALE_NONE) {
        f->scaling.centre[value] = centre;
        scaling_set_spread(&f->scaling, value, spread > 0 && pooled > 0 ? pooled : spread);
    }
    if (scale != SCALE_NONE && !f->soft_clip)
        fit_holds(f, value, ordinary);
    f->fill[value] = featuriser_slot(f, value, centre);
    if (t->settings->bins && sample->count)
        fit_bins(t, value, ordinary);
}

static void fit_calendar(const fitter *t, size_t value)
{
    featuriser *f = t->features;
    f->has_calendar[value] = f->greatest[value] - f->least[value] >= CALENDAR_DAYS * 86400.0 &&
                             t->statistics->moments.count[value] >= CALENDAR_ROWS;
    f->has_calendars |= f->has_calendar[value] != 0;
}

/* A pixel that was always dark is no surprise when it is lit. */
static void pool_ranges(featuriser *f, const statistics *v, size_t first, size_t count)
{
    double least = INFINITY, greatest = -INFINITY;
    for (size_t value = first; value < first + count; value++) {
        value_summary all = summary_of_all(v, value);
        least = fmin(least, scaling_untransform(&f->scaling, value, all.least));
        greatest = fmax(greatest, scaling_untransform(&f->scaling, value, all.greatest));
    }
    for (size_t value = first; value < first + count; value++) {
        f->least[value] = least;
        f->greatest[value] = greatest;
    }
}

static size_t count_at_least(const double *counts, size_t levels, double least)
{
    size_t found = 0;
    for (size_t i = 0; i < levels; i++)
        found += counts[i] >= least;
    return found;
}

static void fit_category(fitter *t, size_t value, size_t levels)
{
    featuriser *f = t->features;
    const double *counts = t->statistics->level_counts + t->level_count;
    double *codes = f->level_codes + t->level_count;
    t->level_count += levels;
    bool is_embedded = count_at_least(counts, levels, 2) > MOST_ONE_HOT;
    double least = !is_embedded && t->statistics->rows[ROW_TRAINS] > FEW_ROWS ? RARE_BELOW : 1;
    double next = 0;
    f->is_embedded[value] = is_embedded;
    f->has_embeddings |= is_embedded;
    f->greatest[value] = fmax((double)levels - 1, 0);
    size_t common = count_at_least(counts, levels, least), seen = count_at_least(counts, levels, 1);
    bool has_rare = seen > common, has_missing = f->has_missing[value] != 0;
    bool constant = common + has_rare + has_missing < 2;
    f->other_code[value] = has_rare && !constant ? (double)common : -1;
    f->missing_code[value] =
        has_missing && !constant ? (double)(common + has_rare) : f->other_code[value];
    for (size_t i = 0; i < levels; i++)
        codes[i] = counts[i] >= least && !constant ? next++ : f->other_code[value];
}

static void fit_column(fitter *t, const column *c, size_t first)
{
    featuriser *f = t->features;
    const statistics *v = t->statistics;
    bool pools = t->settings->scale == SCALE_ROBUST && column_is_image(c);
    double pooled = pools ? pooled_deviation(v, first, c->width) : 0;
    for (size_t value = first; value < first + c->width; value++) {
        f->has_missing[value] = v->moments.count[value] < (double)v->rows[ROW_TRAINS];
        if (c->kind == COLUMN_CATEGORY)
            fit_category(t, value, c->levels.count);
        else
            fit_number(t, value, pooled);
        if (c->kind == COLUMN_DATE)
            fit_calendar(t, value);
        for (size_t i = 0; i < c->fill_count; i++) {
            f->fill_values[2 * f->fill_value_count] = (double)value;
            f->fill_values[2 * f->fill_value_count++ + 1] = c->fills[i];
        }
    }
    if (column_is_image(c))
        pool_ranges(f, v, first, c->width);
}

status fit_featuriser(model *m, const settings *s, const statistics *v)
{
    featuriser *f = &m->features;
    const columns *inputs = &m->schema.inputs;
    fitter t = {.features = f, .settings = s, .statistics = v};
    size_t fills = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++)
        fills += c->fill_count * c->width;
    TRY(featuriser_allocate(f, &m->memory, inputs));
    TRY(ALLOCATE(&m->memory, f->knots, s->bins ? (s->bins + 1) * inputs->width : 0));
    TRY(ALLOCATE(&m->memory, f->fill_values, 2 * fills));
    TRY(value_sample_allocate(&t.sample, v, &m->memory));
    f->soft_clip = s->soft_clip;
    f->has_ranges = true;
    f->has_fill_values = fills > 0;
    for (size_t c = 0, first = 0; c < inputs->count; first += inputs->items[c++].width)
        fit_column(&t, &inputs->items[c], first);
    TRY(featuriser_prepare(f, &m->memory, &m->schema));
    if (f->input_count == 0)
        return REFUSE("every input column is constant, so there is nothing to learn from");
    if (f->input_count > MOST_UNITS)
        return REFUSE("the columns make %zu inputs, and a network takes at most %d", f->input_count,
                      MOST_UNITS);
    return STATUS_OK;
}

void fit_network(model *m, const settings *s)
{
    size_t sizes[MOST_LAYERS + 1] = {m->features.input_count};
    for (size_t i = 0; i < s->hidden.count; i++)
        sizes[i + 1] = s->hidden.widths[i];
    sizes[s->hidden.count + 1] = model_last_units(m);
    m->network = network_shape(sizes, s->hidden.count + 1, s->activation, s->layer_norm);
    network_add_table(&m->network, m->features.table_rows);
}

void fit_widen_ranges(featuriser *f, const statistics *v)
{
    const census *seen = &v->census;
    for (const number_run *r = f->runs; seen->least && r < f->runs + f->run_count; r++)
        for (size_t value = r->value; value < r->value + r->count; value++) {
            f->least[value] = fmin(f->least[value], seen->least[value]);
            f->greatest[value] = fmax(f->greatest[value], seen->greatest[value]);
        }
}
