/* A walk down some rows, from the likeliest to be positive, that takes ties together. */
#pragma once

#include <math.h>

/* Zeroed, it is at the top. A pair holds the weight of negative rows, then of positive ones. */
typedef struct {
    double above[2];
    double area, precisions;
} ranking;

/* The positive rows' share of those taken so far. */
static inline double ranking_precision(const ranking *r)
{
    return r->above[1] / (r->above[0] + r->above[1]);
}

static inline void ranking_take(ranking *r, const double tied[2])
{
    r->area += tied[0] * (r->above[1] + tied[1] / 2);
    r->above[0] += tied[0];
    r->above[1] += tied[1];
    r->precisions += tied[1] > 0 ? tied[1] * ranking_precision(r) : 0;
}

/* The area under the ROC curve: the chance that a positive row scores above a negative one. */
static inline double ranking_auc(const ranking *r)
{
    return r->above[0] * r->above[1] > 0 ? r->area / (r->above[0] * r->above[1]) : NAN;
}

/* The mean, over positive rows, of their share of all that score as high. */
static inline double ranking_average_precision(const ranking *r)
{
    return r->above[1] > 0 ? r->precisions / r->above[1] : NAN;
}
