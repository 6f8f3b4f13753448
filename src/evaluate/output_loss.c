/* The loss of predictions that are a mix of several networks'. */
#include "evaluate/output_loss.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The last layer's z that gives this output, where a regression has no output activation. */
static float z_of(const target_coder *t, size_t i, const double *outputs)
{
    float z = 0;
    if (t->task == TASK_REGRESSION) {
        scaling_apply(&t->scaling, i, 1, outputs, &z);
        return z;
    }
    double odds = fmax(outputs[i], FLT_MIN);
    return (float)log(t->task == TASK_MULTILABEL ? odds / fmax(1 - odds, FLT_EPSILON / 2) : odds);
}

static objective objective_of_outputs(const model *m)
{
    objective o = m->objective;
    o.loss = model_learns_noise(m) ? LOSS_MSE : o.loss;
    o.output = m->targets.task == TASK_REGRESSION ? ACTIVATION_IDENTITY : o.output;
    o.outputs = NULL;
    return o;
}

status output_losses(const model *m, const kernels *k, const prediction *job)
{
    const objective o = objective_of_outputs(m);
    const row_layout layout = model_row_layout(m, false);
    pool scratch = {0};
    panel z = {NULL, model_outputs(m), PADDING};
    TRY(ALLOCATE(&scratch, z.value, (z.features + layout.target_count + 2) * PADDING));
    float *targets = z.value + z.features * PADDING;
    float *weights = targets + layout.target_count * PADDING, *losses = weights + PADDING;
    for (size_t first = 0; first < job->count; first += PADDING) {
        size_t count = size_min(PADDING, job->count - first);
        for (size_t lane = 0, row = first; lane < count; lane++, row++) {
            for (size_t i = 0; i < z.features; i++)
                z.value[i * PADDING + lane] = z_of(&m->targets, i, job->outputs + row * z.features);
            for (size_t i = 0; i < layout.target_count; i++)
                targets[i * PADDING + lane] = job->encoded[row * job->stride + layout.targets + i];
            weights[lane] = 1;
        }
        k->loss(&o, z, targets, weights, losses);
        memcpy(job->losses + first, losses, count * sizeof *losses);
    }
    pool_free(&scratch);
    return STATUS_OK;
}
