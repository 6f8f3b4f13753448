/* Rows to run through a model, and where the results go. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The rows come in one of three forms. Single-precision rows get single-precision outputs.
 * A model of several networks needs raw rows, and has only its own parameters. */
typedef struct {
    size_t count;
    const double *raw; /* [count][inputs] */
    const float *raw_f32;
    const float *encoded; /* [count][stride]: each as a `row_layout` has it */
    size_t stride;
    bool rejects; /* a raw row with an unusable value gets NaN, rather than being imputed */
    const float *parameters; /* NULL for the model's own */

    double *outputs; /* [count][outputs]: probabilities, or values in the targets' units */
    float *outputs_f32;
    float *losses; /* [count], unweighted, of a single network's encoded rows; or NULL */

    /* [count][outputs], in the targets' units; or NULL. The model must have error bars. Only raw
     * rows, which may come beside encoded ones, widen them outside the training ranges. */
    double *deviations;
    bool noise_only; /* they are the sigma of --loss gaussian as learnt, which needs no bars */
} prediction;

/* A raw row as doubles: where it is, or widened into `room`. */
static inline const double *prediction_row(const prediction *job, size_t row, size_t inputs,
                                           double *room)
{
    if (job->raw)
        return job->raw + row * inputs;
    for (size_t i = 0; i < inputs; i++)
        room[i] = job->raw_f32[row * inputs + i];
    return room;
}

static inline void prediction_deliver(const prediction *job, size_t row, size_t outputs,
                                      const double *values)
{
    for (size_t i = 0; i < outputs; i++)
        if (job->outputs)
            job->outputs[row * outputs + i] = values[i];
        else
            job->outputs_f32[row * outputs + i] = (float)values[i];
}
