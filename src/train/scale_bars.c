/* Scaling a network's error bars on the validation rows. */
#include "train/scale_bars.h"

#include "evaluate/coverage.h"

/* The context is this rank's residuals, as [targets][rows]. */
static void add_rows(void *context, const holdout *h, range rows)
{
    residual *residuals = context;
    size_t targets = model_outputs(h->model);
    for (size_t row = rows.begin, at = 0; row < rows.end; row++)
        for (size_t i = 0; i < targets; i++, at++) {
            double error = h->outputs[at] - holdout_truth(h, row)[i];
            residuals[i * h->count + row] =
                (residual){(float)(error / h->deviations[at]), (float)holdout_weight(h, row)};
        }
}

/* A target that no row has, or a constant, keeps its scale. */
static status find_scales(scorer *s, holdout *h, const float *parameters, error_bars *bars,
                          pool *scratch)
{
    size_t targets = model_outputs(h->model);
    residual *mine = NULL;
    bool complete = false;
    TRY(ALLOCATE(scratch, mine, targets * h->count));
    TRY(scorer_run(s, h, parameters, &(inspector){add_rows, mine}, &complete));
    for (size_t i = 0; complete && i < targets; i++) {
        byte_buffer all;
        TRY(communicator_join(s->at->ranks, scratch, mine + i * h->count, h->count, sizeof *mine,
                              &all));
        double factor = coverage_factor((residual *)all.bytes, all.size / sizeof *mine);
        bars->noise_scale[i] = isfinite(factor) && factor > 0 ? factor : 1;
        pool_release(scratch, all.bytes);
    }
    bars->are_scaled = complete;
    return STATUS_OK;
}

status scale_bars(scorer *s, holdout *validation, const float *parameters, error_bars *bars)
{
    pool scratch = {0};
    error_bars_unscale(bars, model_outputs(validation->model));
    status result = find_scales(s, validation, parameters, bars, &scratch);
    pool_free(&scratch);
    return result;
}
