/* Activations, each with its derivative, and dropout. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

/* A function's value at a point, and its derivative there. */
typedef struct {
    vec value, slope;
} curve;

INLINE curve relu(vec z)
{
    return (curve){vec_at_least(z, vec_splat(0)), vec_keep(z > 0, vec_splat(1))};
}

INLINE curve leaky_relu(vec z)
{
    vec slope = vec_select(z > 0, vec_splat(1), vec_splat(0.01F));
    return (curve){z * slope, slope};
}

INLINE curve sigmoid(vec z)
{
    vec e = vec_exp(-z), s = 1 / (1 + e);
    return (curve){s, e * s * s};
}

INLINE curve hyperbolic_tangent(vec z)
{
    vec e = vec_expm1(vec_at_most(z + z, vec_splat(20))), t = e / (e + 2);
    return (curve){t, vec_fma(-t, t, vec_splat(1))};
}

/* z Phi(z). The normal's tail is Abramowitz and Stegun's 26.2.17, good to 7.5e-8. */
INLINE curve gelu(vec z)
{
    static const float series[] = {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F};
    vec density = vec_exp(z * z * -0.5F) * 0.398942280F;
    vec t = 1 / vec_fma(vec_abs(z), vec_splat(0.2316419F), vec_splat(1));
    vec sum = vec_splat(1.330274429F);
    UNROLLED_FOR (int i = 0; i < 4; i++)
        sum = vec_fma(sum, t, vec_splat(series[i]));
    vec tail = density * t * sum, below = vec_select(z > 0, 1 - tail, tail);
    return (curve){z * below, vec_fma(z, density, below)};
}

INLINE curve silu(vec z)
{
    curve s = sigmoid(z);
    return (curve){z * s.value, vec_fma(z, s.slope, s.value)};
}

INLINE curve identity(vec z)
{
    return (curve){z, vec_splat(1)};
}

INLINE curve softplus(vec z)
{
    return (curve){relu(z).value + vec_log1p(vec_exp(-vec_abs(z))), sigmoid(z).value};
}

/* vec_exp saturates, and an overflow here is divergence that must show. */
INLINE curve exponential(vec z)
{
    vec e = vec_select(z > 88, vec_splat(__builtin_inff()), vec_exp(z));
    return (curve){e, e};
}

INLINE void activate_with(curve (*function)(vec), float *value, float *slope, size_t count)
{
    if (!slope) {
        for (size_t i = 0; i < count; i += LANES)
            vec_store(value + i, function(vec_load(value + i)).value);
        return;
    }
    for (size_t i = 0; i < count; i += LANES) {
        curve c = function(vec_load(value + i));
        vec_store(value + i, c.value);
        vec_store(slope + i, c.slope);
    }
}

static void activate(activation a, float *value, float *slope, size_t count)
{
    // clang-format off
    switch (a) {
    case ACTIVATION_RELU:       activate_with(relu, value, slope, count); break;
    case ACTIVATION_LEAKY_RELU: activate_with(leaky_relu, value, slope, count); break;
    case ACTIVATION_SIGMOID:    activate_with(sigmoid, value, slope, count); break;
    case ACTIVATION_TANH:       activate_with(hyperbolic_tangent, value, slope, count); break;
    case ACTIVATION_GELU:       activate_with(gelu, value, slope, count); break;
    case ACTIVATION_SILU:       activate_with(silu, value, slope, count); break;
    case ACTIVATION_SOFTPLUS:   activate_with(softplus, value, slope, count); break;
    case ACTIVATION_EXP:        activate_with(exponential, value, slope, count); break;
    case ACTIVATION_IDENTITY:   activate_with(identity, value, slope, count); break;
    case ACTIVATION_SOFTMAX:    __builtin_trap(); /* it needs a panel: see activate_output */
    }
    // clang-format on
}

/* Turns one vector of samples' scores into probabilities, and returns log sum exp. */
static vec softmax(float *z, size_t classes, size_t stride)
{
    vec largest = vec_load(z), total = vec_splat(0);
    for (size_t c = 1; c < classes; c++)
        largest = vec_at_least(vec_load(z + c * stride), largest);
    for (size_t c = 0; c < classes; c++) {
        vec e = vec_exp(vec_load(z + c * stride) - largest);
        vec_store(z + c * stride, e);
        total += e;
    }
    vec share = 1 / total;
    for (size_t c = 0; c < classes; c++)
        vec_store(z + c * stride, vec_load(z + c * stride) * share);
    return largest + vec_log(total);
}

static void activate_output(activation a, panel z)
{
    if (a != ACTIVATION_SOFTMAX)
        activate(a, z.value, NULL, z.features * z.width);
    else
        for (size_t s = 0; s < z.width; s += LANES)
            softmax(z.value + s, z.features, z.width);
}

/* Two rounds of multiply and shift. The upper bits, which decide, depend on every input bit. */
INLINE bits scramble(bits x)
{
    x = (x ^ x >> 16) * 0x85ebca6bU;
    return (x ^ x >> 13) * 0xc2b2ae35U;
}

/* Zeroes each unit with the given probability, and scales the rest to keep the mean. */
static void drop(panel a, float *slope, const dropout *d)
{
    const int32_t threshold = (int32_t)((double)d->probability * 0x1p32 - 0x1p31);
    const vec scale = vec_splat(1 / (1 - d->probability));
    for (size_t s = 0; s < a.width; s += LANES) {
        bits position = (bits)vec_load(d->sample_keys + s) + d->first_unit * 0x9e3779b9U;
        for (size_t at = s; at < a.features * a.width; at += a.width) {
            vec factor = vec_keep((mask)scramble(position) >= threshold, scale);
            vec_store(a.value + at, vec_load(a.value + at) * factor);
            vec_store(slope + at, vec_load(slope + at) * factor);
            position += 0x9e3779b9U;
        }
    }
}
