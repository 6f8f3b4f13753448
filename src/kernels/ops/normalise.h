/* Layer norm, forward and backward. Lanes are samples, so no sum crosses a vector. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* The mean over features of x, or of x * y, for one vector of samples, times `gain` if given.
 * Four partial sums keep the adder busy. */
INLINE vec feature_mean(const float *x, const float *y, const float *gain, panel shape)
{
    enum { CHAINS = 4 };
    vec sum[CHAINS] = {0};
    for (size_t first = 0; first < shape.features; first += CHAINS)
        UNROLLED_FOR (size_t f = first; f < first + CHAINS; f++) {
            if (f >= shape.features)
                break;
            vec term = vec_load(x + f * shape.width);
            if (gain)
                term *= gain[f];
            vec *chain = &sum[f - first];
            *chain = y ? vec_fma(term, vec_load(y + f * shape.width), *chain) : *chain + term;
        }
    return ((sum[0] + sum[1]) + (sum[2] + sum[3])) / (float)shape.features;
}

static void normalise(panel z, const layer_norm *n)
{
    const float *gain = n->gain, *shift = n->shift;
    for (size_t s = 0; s < z.width; s += LANES) {
        float *value = z.value + s, *normal = n->normal + s;
        vec mean = feature_mean(value, NULL, NULL, z);
        for (size_t at = 0; at < z.features * z.width; at += z.width)
            vec_store(value + at, vec_load(value + at) - mean);
        vec inverse = 1 / vec_sqrt(feature_mean(value, value, NULL, z) + 1e-5F);
        vec_store(n->inverse_deviation + s, inverse);
        for (size_t f = 0, at = 0; f < z.features; f++, at += z.width) {
            vec x = vec_load(value + at) * inverse;
            vec_store(normal + at, x);
            vec_store(value + at, vec_fma(x, vec_splat(gain[f]), vec_splat(shift[f])));
        }
    }
}

static void normalise_backward(panel result, float *delta, const layer_norm *n)
{
    const float *gain = n->gain;
    for (size_t s = 0; s < result.width; s += LANES) {
        const float *normal = n->normal + s;
        for (size_t at = s; at < result.features * result.width; at += result.width)
            vec_store(delta + at, vec_load(result.value + at));
        vec mean = feature_mean(delta + s, NULL, gain, result);
        vec along = feature_mean(delta + s, normal, gain, result);
        vec inverse = vec_load(n->inverse_deviation + s);
        for (size_t f = 0, at = 0; f < result.features; f++, at += result.width) {
            vec centred = vec_fma(vec_load(delta + s + at), vec_splat(gain[f]), -mean);
            vec_store(result.value + s + at,
                      vec_fma(vec_load(normal + at), -along, centred) * inverse);
        }
    }
}
