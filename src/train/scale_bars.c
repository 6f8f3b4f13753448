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

/* The context is, for each target, the sums of weight * log(deviation) and of the weights. */
static void add_widths(void *context, const holdout *h, range rows)
{
    double *sums = context;
    size_t targets = model_outputs(h->model);
    for (size_t row = rows.begin, at = 0; row < rows.end; row++)
        for (size_t i = 0; i < targets; i++, at++) {
            sums[2 * i] += holdout_weight(h, row) * log(h->deviations[at]);
            sums[2 * i + 1] += holdout_weight(h, row);
        }
}

status scale_bars_for_refit(scorer *s, holdout *validation, const float *validated,
                            const float *refitted, error_bars *bars)
{
    size_t targets = model_outputs(validation->model);
    pool scratch = {0};
    double *before = NULL;
    bool complete = false;
    TRY(ALLOCATE(&scratch, before, 4 * targets));
    double *after = before + 2 * targets;
    status result =
        scorer_run(s, validation, validated, &(inspector){add_widths, before}, &complete);
    if (result == STATUS_OK && complete)
        result = scorer_run(s, validation, refitted, &(inspector){add_widths, after}, &complete);
    if (result == STATUS_OK)
        result = communicator_sum(s->at->ranks, before, 4 * targets);
    for (size_t i = 0; i < targets; i++) {
        double ratio = exp((before[2 * i] - after[2 * i]) / before[2 * i + 1]);
        bars->noise_scale[i] *= isfinite(ratio) ? ratio : 1;
    }
    if (!complete)
        error_bars_unscale(bars, targets);
    pool_free(&scratch);
    return result;
}
