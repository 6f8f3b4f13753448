/* Numbers as bins. Vectors run over one number's bins. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* `least` has 0 or minus infinity in each lane. A rise that is NaN, as in a bin too narrow for
 * single precision, counts as 0. */
INLINE vec bins_at(vec x, const float *start, const float *factor, vec least, vec most)
{
    vec rise = (x - vec_load(start)) * vec_load(factor);
    return vec_at_most(vec_keep(rise >= least, rise), most) - 0.5F;
}

static void expand_bins(float *to, const float *numbers, const binning *all)
{
    const binning b = *all;
    const vec zero = vec_splat(0), one = vec_splat(1);
    const vec first_least = b.continues ? vec_keep(vec_first_lanes(1), vec_splat(-INFINITY)) : zero;
    const vec last_most = b.continues ? vec_splat(INFINITY) : one;
    const float *start = b.start, *factor = b.factor;
    for (const binned_number *n = b.numbers; n < b.numbers + b.count; n++) {
        const size_t bins = n->bins;
        vec x = vec_splat(numbers[n->place]), least = first_least;
        size_t at = 0;
        for (; at + LANES < bins; at += LANES, least = zero)
            vec_store(to + at, bins_at(x, start + at, factor + at, least, one));
        vec most = vec_select(vec_first_lanes(bins - 1 - at), one, last_most);
        vec_store(to + at, bins_at(x, start + at, factor + at, least, most));
        to += bins;
        start += bins + 1;
        factor += bins + 1;
    }
}
