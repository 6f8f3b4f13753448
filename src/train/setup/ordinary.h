/* What is ordinary for one of a row's values: its statistics without its strays.
 *
 * A stray is one of a very few values that lie beyond a gap many times as wide as the range of all
 * the rest, such as a slip of the decimal point. The values of a long tail are not strays. */
#pragma once

#include "train/rows/statistics.h"

enum { STRAY_GAP = 10 };

/* More than this many far values among `count` are a part of the data. */
static inline size_t most_strays(size_t count)
{
    return 3 + count / 1000;
}

/* One value from each of the statistics' quantile rows that has it, rising. */
typedef struct {
    const statistics *statistics;
    double *sorted, *spare;
    size_t count;
} value_sample;

status value_sample_allocate(value_sample *s, const statistics *v, pool *memory);
void value_sample_take(value_sample *s, size_t value);

typedef struct {
    double least, greatest, mean, deviation;
    bool strays_below, strays_above; /* among the training or the validation rows */
} value_summary;

/* Of all the training rows, strays included. */
value_summary summary_of_all(const statistics *v, size_t value);

/* The same unless there are strays. It takes the value's sample. */
value_summary summary_of_ordinary(value_sample *s, size_t value);

/* Of some rising values. */
value_summary summary_of_sorted(const double *sorted, size_t count);
