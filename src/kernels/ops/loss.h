/* Losses, each with its derivative. The definitions are PyTorch's. */
#pragma once

#include "kernels/ops/activation.h"

INLINE curve squared_error(vec prediction, vec target)
{
    vec error = prediction - target;
    return (curve){error * error, error + error};
}

/* The pinball loss, which costs `under` per unit too low and `over` per unit too high. */
INLINE curve sloped_error(vec prediction, vec target, float under, float over)
{
    vec error = prediction - target;
    vec slope = vec_keep(error > 0, vec_splat(over)) - vec_keep(error < 0, vec_splat(under));
    return (curve){slope * error, slope};
}

INLINE curve huber(vec prediction, vec target)
{
    vec error = prediction - target;
    vec slope = vec_at_most(vec_at_least(error, vec_splat(-1)), vec_splat(1));
    return (curve){slope * (error - 0.5F * slope), slope};
}

INLINE curve poisson(vec rate, vec target)
{
    vec guarded = rate + 1e-8F;
    return (curve){rate - target * vec_log(guarded), 1 - target / guarded};
}

INLINE curve prediction_loss(const objective *o, vec prediction, vec target)
{
    // clang-format off
    switch (o->loss) {
    case LOSS_GAUSSIAN:
    case LOSS_MSE:           return squared_error(prediction, target);
    case LOSS_MAE:           return sloped_error(prediction, target, 1, 1);
    case LOSS_HUBER:         return huber(prediction, target);
    case LOSS_POISSON:       return poisson(prediction, target);
    case LOSS_QUANTILE:      return sloped_error(prediction, target, o->quantile, 1 - o->quantile);
    case LOSS_CROSS_ENTROPY: break; /* it is taken from z */
    }
    // clang-format on
    __builtin_trap();
}

/* The loss of one output, and its derivative by z. Where the output activation is the loss's
 * natural link, both come straight from z: the loss is F(z) - y z, with F' the activation. */
INLINE curve output_loss(const objective *o, activation output, vec z, vec target)
{
    if (o->loss == LOSS_CROSS_ENTROPY || output == ACTIVATION_EXP) {
        curve f = output == ACTIVATION_EXP ? exponential(z) : softplus(z);
        target = vec_fma(target, vec_splat(1 - o->smoothing), vec_splat(o->smoothing / 2));
        return (curve){f.value - target * z, f.slope - target};
    }
    curve a = identity(z);
    if (output != ACTIVATION_IDENTITY)
        activate(output, (float *)&a.value, (float *)&a.slope, LANES);
    curve l = prediction_loss(o, a.value, target);
    return (curve){l.value, l.slope * a.slope};
}

/* From a squared error to sigma + error^2 / sigma, which is least where sigma is the errors' root
 * mean square. The z of sigma becomes its gradient, times `weight`. */
INLINE curve with_noise(curve squared, float *z, vec weight)
{
    curve sigma = softplus(vec_load(z) * NOISE_GAIN);
    sigma.value += LEAST_NOISE;
    vec inverse = 1 / sigma.value, ratio = squared.value * inverse;
    vec_store(z, vec_keep(weight != 0, (1 - ratio * inverse) * sigma.slope * NOISE_GAIN * weight));
    return (curve){sigma.value + ratio, squared.slope * inverse};
}

/* These two take one vector of samples, leave the gradient in z, and return the weighted loss. */
static vec mean_output_loss(const objective *o, panel z, const float *targets, vec weight)
{
    size_t outputs = o->loss == LOSS_GAUSSIAN ? z.features / 2 : z.features;
    vec total = vec_splat(0), share = weight / (float)outputs;
    for (size_t i = 0, at = 0; i < outputs; i++, at += z.width) {
        float own = o->weights ? (float)o->weights[i] : 1;
        vec target = vec_load(targets + at);
        mask is_known = (target < 0) | (target >= 0); /* as NaN is not */
        curve l = output_loss(o, objective_output(o, i), vec_load(z.value + at), target);
        if (o->loss == LOSS_GAUSSIAN)
            l = with_noise(l, z.value + outputs * z.width + at, vec_keep(is_known, own * share));
        total += vec_keep(is_known, l.value * own);
        vec_store(z.value + at, vec_keep((weight != 0) & is_known, l.slope * own * share));
    }
    return total * share;
}

static vec softmax_cross_entropy(const objective *o, panel z, vec label, vec weight)
{
    const vec other = vec_splat(o->smoothing / (float)z.features), own = other + (1 - o->smoothing);
    vec expected = vec_splat(0);
    for (size_t c = 0; c < z.features; c++)
        expected = vec_fma(vec_select(label == (float)c, own, other),
                           vec_load(z.value + c * z.width), expected);
    vec log_total = softmax(z.value, z.features, z.width);
    for (size_t c = 0; c < z.features; c++) {
        float *p = z.value + c * z.width;
        vec_store(p, (vec_load(p) - vec_select(label == (float)c, own, other)) * weight);
    }
    return (log_total - expected) * weight;
}

static void loss(const objective *o, panel z, const float *targets, const float *weights,
                 float *losses)
{
    for (size_t s = 0; s < z.width; s += LANES) {
        panel part = {z.value + s, z.features, z.width};
        vec weight = vec_load(weights + s);
        vec l = o->output == ACTIVATION_SOFTMAX
                    ? softmax_cross_entropy(o, part, vec_load(targets + s), weight)
                    : mean_output_loss(o, part, targets + s, weight);
        vec_store(losses + s, vec_keep(weight != 0, l));
    }
}
