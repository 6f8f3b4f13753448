/* Arithmetic on sizes and ranges. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The indices from `begin` up to, and without, `end`. */
typedef struct {
    size_t begin, end;
} range;

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_clamp(size_t value, size_t low, size_t high)
{
    return size_min(size_max(value, low), high);
}

static inline size_t divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* The first multiple of `period` after `value`. A period of 0 never comes. */
static inline size_t next_multiple(size_t value, size_t period)
{
    return period ? (value / period + 1) * period : SIZE_MAX;
}

/* value * numerator / denominator, rounded down, with no overflow on the way. */
static inline size_t size_scale(size_t value, size_t numerator, size_t denominator)
{
    return (size_t)(__extension__(unsigned __int128) value * numerator / denominator);
}

static inline size_t range_length(range r)
{
    return r.end - r.begin;
}

/* Part `part` of `count` items cut into `parts` nearly equal ranges, at multiples of `grain`. */
static inline range range_part(size_t count, size_t grain, size_t part, size_t parts)
{
    size_t grains = divide_up(count, grain);
    return (range){size_min(grains * part / parts * grain, count),
                   size_min(grains * (part + 1) / parts * grain, count)};
}

/* No part of that cut is longer than this. */
static inline size_t range_longest_part(size_t count, size_t grain, size_t parts)
{
    return size_min(count, divide_up(divide_up(count, grain), parts) * grain);
}
