/* Statistics of columns, gathered in parts that can be merged. */
#pragma once

#include "base/memory.h"
#include "base/sizes.h"

/* Of each value in a row, over the rows of one segment of a table. The four arrays are consecutive
 * parts of one block, which is all zeros before the first row. */
enum { MOMENT_ARRAYS = 4 };
typedef struct {
    size_t width;
    double *count;         /* of values that are not missing */
    double *origin;        /* the first of them, so that 1e9 + noise keeps its digits */
    double *sum, *squares; /* of their distances from it */
} moments;

moments moments_in(double *block, size_t width);

/* Adds some of the values of each row, in order, and widens `least` and `greatest`. Threads may add
 * different values at once. */
void moments_add(const moments *m, const double *const *rows, size_t count, range values,
                 double *least, double *greatest);

/* Merging segments in a fixed order gives the same bits whoever gathered each. */
void moments_merge(const moments *into, const moments *from);
double moments_mean(const moments *m, size_t value);
double moments_deviation(const moments *m, size_t value);

/* The distinct values of one column, rising, each with a total weight. Zeroed, it is empty. */
typedef struct {
    double value, weight;
} tally_entry;

typedef struct {
    tally_entry *entries;
    size_t count, capacity;
} tally;

/* New values are ignored once there are more than `most`. */
status tally_add(tally *t, double value, double weight, size_t most);
void tally_free(tally *t);

/* Sorts the values that are not NaN to the front, and returns how many they are.
 * `spare` is room for as many again. */
size_t sort_present(double *values, double *spare, size_t count);

/* Interpolates between the nearest two of `count` sorted values. */
double sorted_quantile(const double *sorted, size_t count, double fraction);
