/* Statistics of columns. */
#include "train/rows/moments.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

moments moments_in(double *block, size_t width)
{
    return (moments){width, block, block + width, block + 2 * width, block + 3 * width};
}

/* Written with no branch, so that the compiler vectorises it. */
static void add_row(const moments *m, const double *row, double *least, double *greatest)
{
    double *count = m->count, *origin = m->origin, *sum = m->sum, *squares = m->squares;
    const size_t width = m->width;
#pragma omp simd
    for (size_t i = 0; i < width; i++) {
        double x = row[i], seen = count[i], first = origin[i], low = least[i], high = greatest[i];
        double present = x == x ? 1 : 0, known = x == x ? x : first;
        first = seen == 0 ? known : first;
        origin[i] = first;
        count[i] = seen + present;
        sum[i] += known - first;
        squares[i] += (known - first) * (known - first);
        least[i] = x < low ? x : low;
        greatest[i] = x > high ? x : high;
    }
}

/* The sums are kept on the stack meanwhile, where no other thread shares their cache lines. */
void moments_add(const moments *m, const double *const *rows, size_t count, range values,
                 double *least, double *greatest)
{
    enum { AT_ONCE = 256, ARRAYS = MOMENT_ARRAYS + 2 };
    double *const arrays[ARRAYS] = {m->count, m->origin, m->sum, m->squares, least, greatest};
    _Alignas(CACHE_LINE) double own[ARRAYS][AT_ONCE];
    for (size_t first = values.begin; first < values.end; first += AT_ONCE) {
        moments part = {size_min(AT_ONCE, values.end - first), own[0], own[1], own[2], own[3]};
        for (size_t i = 0; i < ARRAYS; i++)
            memcpy(own[i], arrays[i] + first, part.width * sizeof(double));
        for (size_t row = 0; row < count; row++)
            add_row(&part, rows[row] + first, own[4], own[5]);
        for (size_t i = 0; i < ARRAYS; i++)
            memcpy(arrays[i] + first, own[i], part.width * sizeof(double));
    }
}

void moments_merge(const moments *into, const moments *from)
{
    for (size_t i = 0; i < into->width; i++) {
        if (from->count[i] == 0)
            continue;
        if (into->count[i] == 0)
            into->origin[i] = from->origin[i];
        double shift = from->origin[i] - into->origin[i];
        into->squares[i] += from->squares[i] + shift * (2 * from->sum[i] + from->count[i] * shift);
        into->sum[i] += from->sum[i] + from->count[i] * shift;
        into->count[i] += from->count[i];
    }
}

double moments_mean(const moments *m, size_t value)
{
    return m->count[value] > 0 ? m->origin[value] + m->sum[value] / m->count[value] : 0;
}

double moments_deviation(const moments *m, size_t value)
{
    double count = fmax(m->count[value], 1), mean = m->sum[value] / count;
    return sqrt(fmax(m->squares[value] / count - mean * mean, 0));
}

status tally_add(tally *t, double value, double weight, size_t most)
{
    size_t low = 0, high = t->count;
    if (t->count > most)
        return STATUS_OK;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (t->entries[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == t->count || t->entries[low].value != value) {
        TRY(RESERVE(t->entries, t->capacity, t->count + 1));
        memmove(t->entries + low + 1, t->entries + low, (t->count++ - low) * sizeof *t->entries);
        t->entries[low] = (tally_entry){value + 0.0, 0}; /* -0 and 0 are one value */
    }
    t->entries[low].weight += weight;
    return STATUS_OK;
}

void tally_free(tally *t)
{
    free(t->entries);
    *t = (tally){0};
}

/* One byte of an integer that sorts as the double does. */
static size_t sort_digit(double value, int byte)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (-(bits >> 63) | (uint64_t)1 << 63)) >> 8 * byte & 0xff;
}

/* A radix sort that skips the bytes which all values share, as most do in real columns.
 * It is five to twenty times as fast as qsort, and a wide table has thousands of columns. */
size_t sort_present(double *values, double *spare, size_t count)
{
    size_t present = 0, places[sizeof(double)][256] = {{0}};
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) {
            for (int byte = 0; byte < 8; byte++)
                places[byte][sort_digit(values[i], byte)]++;
            values[present++] = values[i];
        }
    for (int byte = 0; present && byte < 8; byte++) {
        size_t *place = places[byte];
        if (place[sort_digit(values[0], byte)] == present)
            continue;
        for (size_t digit = 0, before = 0; digit < 256; digit++) {
            before += place[digit];
            place[digit] = before - place[digit];
        }
        for (size_t i = 0; i < present; i++)
            spare[place[sort_digit(values[i], byte)]++] = values[i];
        memcpy(values, spare, present * sizeof *values);
    }
    return present;
}

double sorted_quantile(const double *sorted, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position, above = size_min(below + 1, count - 1);
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}
