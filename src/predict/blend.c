/* A row's result, put together from those of a model's networks. */
#include "predict/blend.h"

#include <math.h>

/* A network's learnt deviation, in the target's units where its prediction lies. */
static double learnt_noise(const model *m, size_t target, const float *last, size_t stride)
{
    double z = (double)NOISE_GAIN * last[(model_outputs(m) + target) * stride];
    double scaled = fmax(z, 0) + log1p(exp(-fabs(z))) + LEAST_NOISE;
    return scaled * scaling_undo_slope(&m->targets.scaling, target, last[target * stride]);
}

/* The spread is summed about the running mean, so networks that nearly agree lose no digits. */
void blend_add(const model *m, size_t index, const prediction *job, const float *last,
               size_t stride, double *blend)
{
    const model *one = model_network(m, index);
    size_t outputs = model_outputs(m);
    double *mean = blend + 1, *spread = mean + outputs, *noise = spread + outputs;
    double part = model_share(m, index), noise_part = model_noise_share(m, index);
    blend[0] += part;
    double pull = part > 0 ? part / blend[0] : 0;
    for (size_t i = 0; part > 0 && i < outputs; i++) {
        double value = targets_decode_one(&one->targets, i, last[i * stride]);
        double step = value - mean[i];
        mean[i] += pull * step;
        spread[i] += part * (1 - pull) * step * step;
    }
    for (size_t i = 0; job->deviations && noise_part > 0 && i < outputs; i++) {
        double sigma = learnt_noise(one, i, last, stride);
        noise[i] += noise_part * sigma * sigma;
    }
}

void blend_reject(const model *m, double *blend)
{
    for (size_t i = 1; i < blend_size(m); i++)
        blend[i] = NAN;
}

void blend_deliver(const model *m, const prediction *job, size_t row, const double *raw,
                   const double *blend)
{
    size_t outputs = model_outputs(m);
    const double *mean = blend + 1, *spread = mean + outputs, *noise = spread + outputs;
    prediction_deliver(job, row, outputs, mean);
    if (!job->deviations)
        return;
    double remoteness = raw && !job->noise_only ? error_bars_remoteness(&m->features, raw) : 0;
    for (size_t i = 0; i < outputs; i++)
        job->deviations[row * outputs + i] =
            job->noise_only ? sqrt(noise[i])
                            : error_bars_deviation(&m->bars, i, noise[i], spread[i], remoteness);
}
