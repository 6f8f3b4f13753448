/* Counts the raw rows that lie far outside the range that a model was trained on. */
#include "evaluate/range_watch.h"

#include <math.h>

/* Far is this share of the range's width, after any transform. New rows like the training ones
 * often lie a little outside. */
static const double MARGIN = 0.25;

/* The second term is for a constant, which may come back through single precision. */
static void set_bounds(range_watch *w, size_t value)
{
    const featuriser *f = &w->model->features;
    double least = scaling_transform(&f->scaling, value, f->least[value]);
    double greatest = scaling_transform(&f->scaling, value, f->greatest[value]);
    double margin = greatest > least ? MARGIN * (greatest - least) : 1e-6 * fabs(least);
    w->low[value] = scaling_untransform(&f->scaling, value, least - margin);
    w->high[value] = scaling_untransform(&f->scaling, value, greatest + margin);
}

status range_watch_start(range_watch *w, const model *m)
{
    const featuriser *f = &m->features;
    w->model = m;
    TRY(ALLOCATE(&w->memory, w->low, f->value_count));
    TRY(ALLOCATE(&w->memory, w->high, f->value_count));
    TRY(ALLOCATE(&w->memory, w->counts, f->value_count));
    for (size_t value = 0; value < f->value_count; value++)
        w->low[value] = -(w->high[value] = INFINITY);
    for (const number_run *r = f->runs; f->has_ranges && r < f->runs + f->run_count; r++)
        for (size_t value = r->value; value < r->value + r->count; value++)
            set_bounds(w, value);
    return STATUS_OK;
}

static bool count_values(const range_watch *w, const double *raw)
{
    const featuriser *f = &w->model->features;
    bool any = false;
    for (size_t value = 0; value < f->value_count; value++)
        if ((raw[value] < w->low[value] || raw[value] > w->high[value]) &&
            !featuriser_is_missing(f, value, raw[value])) {
            w->counts[value]++;
            any = true;
        }
    return any;
}

void range_watch_add(range_watch *w, const double *raw, size_t rows)
{
    const size_t width = w->model->features.value_count;
    const double *low = w->low, *high = w->high;
    for (size_t row = 0; row < rows; row++, raw += width) {
        double suspect = 0; /* of the values' own type, so that the loop vectorises */
        for (size_t value = 0; value < width; value++)
            suspect = ((raw[value] < low[value]) | (raw[value] > high[value])) ? 1 : suspect;
        w->rows += suspect && count_values(w, raw);
    }
}

void range_watch_free(range_watch *w)
{
    pool_free(&w->memory);
}
