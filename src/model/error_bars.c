/* A regression's error bars. */
#include "model/error_bars.h"

#include <math.h>

#include "base/sizes.h"

status error_bars_allocate(error_bars *b, pool *memory, const target_coder *t)
{
    double **arrays[] = {&b->floor, &b->noise_scale, &b->spread_scale, &b->reach};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        TRY(ALLOCATE(memory, *arrays[i], t->labels.count));
    for (size_t i = 0; i < t->labels.count; i++) /* two deviations, where nothing is transformed */
        b->reach[i] = scaling_undo(&t->scaling, i, 1) - scaling_undo(&t->scaling, i, -1);
    b->exist = true;
    error_bars_unscale(b, t->labels.count);
    return STATUS_OK;
}

void error_bars_unscale(error_bars *b, size_t targets)
{
    b->are_scaled = false;
    for (size_t i = 0; b->exist && i < targets; i++) {
        b->floor[i] = 0;
        b->noise_scale[i] = b->spread_scale[i] = 1;
    }
}

/* A constant has no width to measure by, and a missing value no place. */
static double widths_outside(const featuriser *f, size_t value, double raw)
{
    double least = scaling_transform(&f->scaling, value, f->least[value]);
    double greatest = scaling_transform(&f->scaling, value, f->greatest[value]);
    double x = scaling_transform(&f->scaling, value, raw);
    if (!(greatest > least) || !isfinite(x) || featuriser_is_missing(f, value, raw))
        return 0;
    return fmin(fmax(least - x, x - greatest) / (greatest - least), REMOTE_LIMIT);
}

double error_bars_remoteness(const featuriser *f, const double *raw)
{
    double square = 0;
    for (const number_run *r = f->runs; f->has_ranges && r < f->runs + f->run_count; r++)
        for (size_t value = r->value; value < r->value + r->count; value++)
            if (raw[value] < f->least[value] || raw[value] > f->greatest[value]) {
                double widths = widths_outside(f, value, raw[value]);
                square += widths * widths;
            }
    return square * square / (square + REMOTE_ONSET * REMOTE_ONSET);
}

double error_bars_deviation(const error_bars *b, size_t target, double noise, double spread,
                            double remoteness)
{
    const double scales[] = {b->floor[target], b->noise_scale[target], b->spread_scale[target],
                             b->reach[target]};
    const double terms[] = {1, noise, spread, remoteness};
    double variance = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        variance += scales[i] * scales[i] * terms[i];
    return sqrt(variance);
}

status error_bars_exchange(error_bars *b, archive *a, pool *memory, const target_coder *t)
{
    bool are_scaled = b->are_scaled;
    if (!b->exist)
        return STATUS_OK;
    if (!archive_is_writing(a))
        TRY(error_bars_allocate(b, memory, t));
    b->are_scaled = are_scaled;
    TRY(archive_doubles(a, "/error_bars/floor", b->floor, t->labels.count));
    TRY(archive_doubles(a, "/error_bars/noise_scale", b->noise_scale, t->labels.count));
    TRY(archive_doubles(a, "/error_bars/spread_scale", b->spread_scale, t->labels.count));
    return archive_doubles(a, "/error_bars/reach", b->reach, t->labels.count);
}
