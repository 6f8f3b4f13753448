/* A regression's error bars. For target j, in its own units:
 *
 *     variance = floor[j]^2
 *              + noise_scale[j]^2  * sum over networks of noise_share * sigma^2
 *              + spread_scale[j]^2 * sum over networks of share * (mu - mean)^2
 *              + reach[j]^2        * remoteness
 *
 * where mu is a network's prediction, and sigma the noise that it learnt under --loss gaussian.
 * The remoteness is 0 for a row within the training ranges. */
#pragma once

#include "model/features/featuriser.h"
#include "model/features/targets.h"

/* Zeroed, there are none. */
typedef struct {
    bool exist;
    bool are_scaled;                                    /* on held-out rows */
    double *floor, *noise_scale, *spread_scale, *reach; /* [targets]; none is negative */
} error_bars;

/* They start unscaled: no floor, scales of 1, and a reach that follows from the targets' spread. */
status error_bars_allocate(error_bars *b, pool *memory, const target_coder *t);

/* Takes the floor and the scales back to that start. */
void error_bars_unscale(error_bars *b, size_t targets);

/* Nearly the squared distance of a raw row from the training ranges, with each input measured in
 * widths of its range, after any transform. Within REMOTE_ONSET it fades to the fourth power. */
double error_bars_remoteness(const featuriser *f, const double *raw);
#define REMOTE_ONSET 0.1
#define REMOTE_LIMIT 1e6 /* widths: an input that is further out counts as this far */

/* `noise` and `spread` are the two sums above. */
double error_bars_deviation(const error_bars *b, size_t target, double noise, double spread,
                            double remoteness);

status error_bars_exchange(error_bars *b, archive *a, pool *memory, const target_coder *t);
