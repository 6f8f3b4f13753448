/* The activations and losses in double precision, straight from their definitions. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static inline double activation_formula(activation a, double z)
{
    // clang-format off
    switch (a) {
    case ACTIVATION_RELU:       return fmax(z, 0);
    case ACTIVATION_LEAKY_RELU: return z > 0 ? z : 0.01 * z;
    case ACTIVATION_SIGMOID:    return 1 / (1 + exp(-z));
    case ACTIVATION_TANH:       return tanh(z);
    case ACTIVATION_GELU:       return z * erfc(-z / sqrt(2)) / 2;
    case ACTIVATION_SILU:       return z / (1 + exp(-z));
    case ACTIVATION_SOFTPLUS:   return z > 50 ? z : log1p(exp(z));
    case ACTIVATION_EXP:        return exp(z);
    default:                    return z;
    }
    // clang-format on
}

static inline double log_sum_exp(const double *z, size_t count)
{
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, z[i]);
    for (size_t i = 0; i < count; i++)
        total += exp(z[i] - largest);
    return largest + log(total);
}

static inline double output_loss_formula(const objective *o, double z, double target)
{
    double output = activation_formula(o->output, z), error = output - target;
    double smoothed = target * (1 - o->smoothing) + o->smoothing / 2;
    switch (o->loss) {
    case LOSS_CROSS_ENTROPY:
        return smoothed * log1p(exp(-z)) + (1 - smoothed) * log1p(exp(z));
    case LOSS_GAUSSIAN:
    case LOSS_MSE:
        return error * error;
    case LOSS_MAE:
        return fabs(error);
    case LOSS_HUBER:
        return fabs(error) < 1 ? error * error / 2 : fabs(error) - 0.5;
    case LOSS_POISSON:
        return output - target * (o->output == ACTIVATION_EXP ? z : log(output + 1e-8));
    default:
        return fmax(-o->quantile * error, (1 - o->quantile) * error);
    }
}

/* One sample's loss. Under softmax, targets[0] is its class. */
static inline double loss_formula(const objective *o, const double *z, const double *targets,
                                  size_t outputs)
{
    double total = 0;
    if (o->output != ACTIVATION_SOFTMAX) {
        for (size_t i = 0; i < outputs; i++)
            total += output_loss_formula(o, z[i], targets[i]);
        return total / (double)outputs;
    }
    double log_total = log_sum_exp(z, outputs);
    for (size_t i = 0; i < outputs; i++)
        total += log_total - z[i];
    return (1 - o->smoothing) * (log_total - z[(size_t)targets[0]]) +
           o->smoothing * total / (double)outputs;
}
