/* Fitting a featuriser to the training rows' statistics. */
#include "train/setup/fit_features.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* A category with fewer rows than RARE_BELOW shares one input with the other rare ones, unless the
 * table is so small that every row counts. So do all but the MOST_ONE_HOT commonest. */
enum { RARE_BELOW = 3, FEW_ROWS = 100, MOST_ONE_HOT = 10000 };

typedef struct {
    featuriser *features;
    const settings *settings;
    const statistics *statistics;
    double *sorted, *spare; /* one value, from each of the quantile rows */
    size_t sorted_count, knot_count, level_count;
} fitter;

static void sort_value(fitter *t, size_t value)
{
    const statistics *v = t->statistics;
    for (size_t row = 0; row < v->quantile_row_count; row++)
        t->sorted[row] = v->quantile_rows[row * v->input_count + value];
    t->sorted_count = sort_present(t->sorted, t->spare, v->quantile_row_count);
}

/* Knots at equal steps of probability. Ties merge bins, and one bin would add nothing. */
static void fit_bins(fitter *t, size_t value)
{
    featuriser *f = t->features;
    double *knots = f->knots + t->knot_count;
    size_t count = 0, bins = t->settings->bins;
    for (size_t k = 0; k <= bins; k++) {
        double quantile = t->sorted[size_scale(t->sorted_count - 1, k, bins)];
        float knot = featuriser_slot(f, value, quantile);
        if (isfinite(knot) && (count == 0 || knot > knots[count - 1] + 1e-30))
            knots[count++] = knot;
    }
    if (count > 2) {
        f->bin_count[value] = (double)count - 1;
        t->knot_count += count;
    }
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
    scale_kind scale = t->settings->scale;
    double centre = moments_mean(&v->moments, value), spread = statistics_deviation(v, value);
    bool robust = scale == SCALE_ROBUST && pooled == 0;
    t->sorted_count = 0;
    if (spread > 0 && (robust || t->settings->bins))
        sort_value(t, value);
    if (robust && t->sorted_count) {
        double quartiles = sorted_quantile(t->sorted, t->sorted_count, 0.75) -
                           sorted_quantile(t->sorted, t->sorted_count, 0.25);
        centre = sorted_quantile(t->sorted, t->sorted_count, 0.5);
        spread = isnormal(quartiles) ? quartiles : spread;
    }
    f->scaling.transform[value] = v->transforms.transform[value];
    f->scaling.unit[value] = v->transforms.unit[value];
    if (scale != SCALE_NONE) {
        f->scaling.centre[value] = centre;
        scaling_set_spread(&f->scaling, value, spread > 0 && pooled > 0 ? pooled : spread);
    }
    f->fill[value] = featuriser_slot(f, value, centre);
    if (t->settings->bins && t->sorted_count)
        fit_bins(t, value);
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
    double least = t->statistics->rows[ROW_TRAINS] > FEW_ROWS ? RARE_BELOW : 1, next = 0;
    while (count_at_least(counts, levels, least) > MOST_ONE_HOT)
        least = ceil(least * 1.1);
    size_t common = count_at_least(counts, levels, least), seen = count_at_least(counts, levels, 1);
    bool has_rare = seen > common, has_missing = f->has_missing[value] != 0;
    bool constant = common + has_rare + has_missing < 2;
    f->other_code[value] = has_rare && !constant ? (double)common : -1;
    f->missing_code[value] =
        has_missing && !constant ? (double)(common + has_rare) : f->other_code[value];
    for (size_t i = 0; i < levels; i++)
        codes[i] = counts[i] >= least && !constant ? next++ : f->other_code[value];
}

status fit_featuriser(model *m, const settings *s, const statistics *v)
{
    featuriser *f = &m->features;
    const columns *inputs = &m->schema.inputs;
    fitter t = {.features = f, .settings = s, .statistics = v};
    TRY(featuriser_allocate(f, &m->memory, inputs));
    TRY(ALLOCATE(&m->memory, f->knots, s->bins ? (s->bins + 1) * inputs->width : 0));
    TRY(ALLOCATE(&m->memory, t.sorted, 2 * v->quantile_row_count));
    t.spare = t.sorted + v->quantile_row_count;
    f->soft_clip = s->soft_clip;
    size_t value = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++) {
        bool pools = s->scale == SCALE_ROBUST && column_is_image(c);
        double pooled = pools ? pooled_deviation(v, value, c->width) : 0;
        for (size_t i = 0; i < c->width; i++, value++) {
            f->has_missing[value] = v->moments.count[value] < (double)v->rows[ROW_TRAINS];
            if (c->kind == COLUMN_CATEGORY)
                fit_category(&t, value, c->levels.count);
            else
                fit_number(&t, value, pooled);
        }
    }
    TRY(featuriser_prepare(f, &m->memory, inputs));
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
    sizes[s->hidden.count + 1] = m->targets.labels.count;
    m->network = network_shape(sizes, s->hidden.count + 1, s->activation, s->layer_norm);
}
