/* The factor that gives error bars the coverage that they claim. */
#include "evaluate/coverage.h"

#include <math.h>
#include <stdlib.h>

static int compare_residuals(const void *a, const void *b)
{
    const residual *x = a, *y = b;
    return x->size != y->size ? (x->size > y->size) - (x->size < y->size)
                              : (x->weight > y->weight) - (x->weight < y->weight);
}

/* A new residual falls below the k-th of n with the chance k / (n + 1), whatever their
 * distribution. So the interval ends at k = 0.9 (n + 1). */
double coverage_factor(residual *residuals, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(residuals[i].size) && residuals[i].weight > 0)
            residuals[kept++] = (residual){fabsf(residuals[i].size), residuals[i].weight};
    if (kept == 0)
        return NAN;
    qsort(residuals, kept, sizeof *residuals, compare_residuals);
    double total = 0, below = 0, previous = 0;
    for (size_t i = 0; i < kept; i++)
        total += residuals[i].weight;
    double wanted = 0.9 * (total + total / (double)kept);
    for (const residual *r = residuals; r < residuals + kept; r++) {
        if (below + r->weight >= wanted)
            return (previous + (r->size - previous) * (wanted - below) / r->weight) / INTERVAL_90;
        below += r->weight;
        previous = r->size;
    }
    return previous * wanted / total / INTERVAL_90; /* under nine rows: beyond the largest */
}
