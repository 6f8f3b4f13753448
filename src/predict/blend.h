/* A row's result, put together from those of a model's networks. Every way to predict goes through
 * here, and takes the networks in order, so all give the same bits. */
#pragma once

#include "model/model.h"
#include "predict/prediction.h"

/* A row's blend is doubles that start at zero: the share so far, and then for each output the mean
 * and the two sums of model/error_bars.h. */
static inline size_t blend_size(const model *m)
{
    return 1 + 3 * model_outputs(m);
}

/* Whether a job needs a blend, or can take a lone network's outputs as they are. */
static inline bool blend_is_needed(const model *m, const prediction *job)
{
    return m->member_count || job->deviations;
}

/* Whether a network has any part in the result. */
static inline bool blend_uses(const model *m, size_t index, bool with_deviations)
{
    return model_share(m, index) > 0 || (with_deviations && model_noise_share(m, index) > 0);
}

/* Adds one network's last layer, `stride` floats apart, whose predictions have been activated. */
void blend_add(const model *m, size_t index, const prediction *job, const float *last,
               size_t stride, double *blend);

/* Makes the row's results NaN. */
void blend_reject(const model *m, double *blend);

/* `raw` is the row, or NULL if it came encoded and so counts as within the training ranges. */
void blend_deliver(const model *m, const prediction *job, size_t row, const double *raw,
                   const double *blend);
