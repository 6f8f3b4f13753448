/* Making error bars honest: 90% intervals should cover 90% of the rows that training never saw. */
#pragma once

#include <stddef.h>

/* A 90% interval reaches this many deviations to each side. */
#define INTERVAL_90 1.6448536269514722

/* One held-out value's error, over the deviation that was given for it. */
typedef struct {
    float size;   /* the sign does not matter */
    float weight; /* of its row */
} residual;

/* What to multiply the deviations by. Residuals that are NaN or weigh nothing are passed over, and
 * if that is all of them the result is NaN. It reorders and overwrites the array, and does not
 * depend on its order. */
double coverage_factor(residual *residuals, size_t count);
