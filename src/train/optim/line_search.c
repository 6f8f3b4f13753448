/* How far to go along a direction. */
#include "train/optim/line_search.h"

#include <math.h>

/* Wolfe's constants: the loss must fall by this share of what the first slope promised, and at most
 * this share of that slope may be left. */
static const double LEAST_FALL = 1e-4, MOST_SLOPE = 0.9;

enum { MOST_PROBES = 20 };

line_search line_search_begin(double loss, double slope, double length)
{
    probe start = {0, loss, slope};
    return (line_search){start, start, .length = length};
}

/* How far rounding in the network may move a loss. It moves each output by about the same amount
 * however good the fit, so it is an ever larger share of a squared error. */
static double loss_noise(double loss)
{
    return fabs(loss) * fmin(0.1, 1e-5 * fmax(1, 1 / sqrt(fabs(loss))));
}

/* A fall that is lost in the noise is judged by the slope, which stays accurate for longer: on a
 * parabola, the two tests agree. */
static bool has_fallen(probe start, probe p)
{
    return p.loss <= start.loss + LEAST_FALL * p.length * start.slope ||
           (p.loss <= start.loss + loss_noise(start.loss) && p.slope <= -0.8 * start.slope);
}

/* Where the slope would be zero if it were linear, kept well inside what is still open. */
static double next_length(const line_search *l)
{
    probe low = l->too_short, high = l->too_long;
    if (high.length == 0)
        return 4 * low.length;
    double share = high.slope > 0 ? low.slope / (low.slope - high.slope) : 0.3;
    return low.length + fmin(fmax(share, 0.1), 0.7) * (high.length - low.length);
}

line_outcome line_search_judge(line_search *l, double loss, double slope)
{
    probe p = {l->length, loss, slope};
    if (!isfinite(loss) || !isfinite(slope))
        l->too_long = (probe){.length = p.length};
    else if (!has_fallen(l->start, p))
        l->too_long = p;
    else if (slope < MOST_SLOPE * l->start.slope)
        l->too_short = p;
    else
        return LINE_FOUND;
    l->length = next_length(l);
    return ++l->probes < MOST_PROBES ? LINE_GOES_ON : LINE_FAILED;
}
