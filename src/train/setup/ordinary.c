/* What is ordinary for one of a row's values. */
#include "train/setup/ordinary.h"

#include <math.h>

status value_sample_allocate(value_sample *s, const statistics *v, pool *memory)
{
    *s = (value_sample){.statistics = v};
    TRY(ALLOCATE(memory, s->sorted, v->quantile_row_count));
    return ALLOCATE(memory, s->spare, v->quantile_row_count);
}

void value_sample_take(value_sample *s, size_t value)
{
    const statistics *v = s->statistics;
    for (size_t row = 0; row < v->quantile_row_count; row++)
        s->sorted[row] = *statistics_sampled(v, row, value);
    s->count = sort_present(s->sorted, s->spare, v->quantile_row_count);
}

value_summary summary_of_all(const statistics *v, size_t value)
{
    if (v->moments.count[value] == 0)
        return (value_summary){0};
    return (value_summary){v->least[value], v->greatest[value], moments_mean(&v->moments, value),
                           .deviation = statistics_deviation(v, value)};
}

/* Sums are in units of the range, so that no square overflows. */
value_summary summary_of_sorted(const double *sorted, size_t count)
{
    double least = sorted[0], width = sorted[count - 1] - least, sum = 0, squares = 0;
    for (size_t i = 0; width > 0 && i < count; i++) {
        sum += (sorted[i] - least) / width;
        squares += pow((sorted[i] - least) / width, 2);
    }
    double mean = sum / (double)count, variance = fmax(squares / (double)count - mean * mean, 0);
    return (value_summary){least, sorted[count - 1], least + mean * width,
                           .deviation = sqrt(variance) * width};
}

/* How many at each end might be strays. Where most values are one and the same, it is the others
 * that must be many. */
static size_t count_suspects(const value_sample *s)
{
    size_t varied = 0;
    for (size_t i = 0; i < s->count; i++)
        varied += s->sorted[i] != s->sorted[s->count / 2];
    return size_min(most_strays(s->count), varied / 8);
}

/* Starts from those beyond suspicion, and takes in neighbours until it meets a gap on both sides.
 */
static range find_ordinary(const value_sample *s, size_t suspects)
{
    const double *x = s->sorted;
    for (range r = {suspects, s->count - suspects};;) {
        double gap = STRAY_GAP * (x[r.end - 1] - x[r.begin]);
        if (r.begin > 0 && x[r.begin] - x[r.begin - 1] <= gap)
            r.begin--;
        else if (r.end < s->count && x[r.end] - x[r.end - 1] <= gap)
            r.end++;
        else
            return r;
    }
}

value_summary summary_of_ordinary(value_sample *s, size_t value)
{
    const statistics *v = s->statistics;
    value_summary all = summary_of_all(v, value);
    value_sample_take(s, value);
    size_t suspects = count_suspects(s);
    if (suspects == 0)
        return all;
    range kept = find_ordinary(s, suspects);
    value_summary ordinary = summary_of_sorted(s->sorted + kept.begin, range_length(kept));
    double gap = STRAY_GAP * (ordinary.greatest - ordinary.least);
    double low = ordinary.least - gap, high = ordinary.greatest + gap;
    ordinary.least = all.least < low ? ordinary.least : all.least;
    ordinary.greatest = all.greatest > high ? ordinary.greatest : all.greatest;
    value_summary found = all.least < low || all.greatest > high ? ordinary : all;
    found.strays_below = fmin(all.least, v->least_validated[value]) < low;
    found.strays_above = fmax(all.greatest, v->greatest_validated[value]) > high;
    return found;
}
