/* All that training changes. */
#include "train/state.h"

#include <string.h>

const char *const time_names[TIME_KINDS] = {"total",   "load",       "compute", "allreduce",
                                            "waiting", "validation", "io",      "trials"};

const float *state_current_parameters(const train_state *s)
{
    return s->kept[KEPT_AVERAGE] && s->position.step > 0 ? s->kept[KEPT_AVERAGE]
                                                         : s->model.parameters;
}

static const float *uncalibrated_parameters(const train_state *s)
{
    return state_has_validated(s) && !s->refit_step ? s->best : state_current_parameters(s);
}

const float *state_best_parameters(const train_state *s)
{
    return s->calibrated ? s->calibrated : uncalibrated_parameters(s);
}

static void drop(train_state *s, float **array)
{
    pool_release(&s->memory, *array);
    *array = NULL;
}

void state_drop_unused(train_state *s, const settings *chosen, bool validates)
{
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        if (!optimiser_keeps(chosen, i) && i != KEPT_FIRST) /* --resume may bring momentum back */
            drop(s, &s->kept[i]);
    if (validates)
        return;
    drop(s, &s->best);
    if (s->best_metrics) { /* the validation files were dropped */
        json_replace(&s->best_metrics, NULL);
        s->best_step = s->stale = 0;
        s->calibration = 0;
    }
}

static status calibrate_weights(train_state *s, const float *weights)
{
    const network *n = &s->model.network;
    if (s->calibration == 0)
        return STATUS_OK;
    drop(s, &s->calibrated);
    float *scaled = NULL;
    TRY(parameters_allocate(n, &s->memory, &scaled));
    range last = network_last_layer(n)->parameters;
    for (size_t i = 0; i < n->parameter_count; i++)
        scaled[i] =
            i < last.begin || i >= last.end ? weights[i] : weights[i] * (float)s->calibration;
    s->calibrated = scaled;
    return STATUS_OK;
}

status state_calibrate(train_state *s)
{
    return calibrate_weights(s, uncalibrated_parameters(s));
}

status state_calibrate_validated(train_state *s)
{
    return calibrate_weights(s, s->best);
}

status state_settle(train_state *s)
{
    size_t bytes = s->model.network.parameter_count * sizeof(float);
    memmove(s->model.parameters, state_best_parameters(s), bytes);
    TRY(state_calibrate_validated(s));
    if (s->calibrated)
        memcpy(s->best, s->calibrated, bytes);
    s->calibration = 0;
    drop(s, &s->calibrated);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        drop(s, &s->kept[i]);
    bfgs_state_release(&s->bfgs, &s->memory);
    return STATUS_OK;
}

void state_reopen(train_state *s)
{
    s->finished = false;
    s->calibration = 0;
    drop(s, &s->calibrated);
    error_bars_unscale(&s->model.bars, model_outputs(&s->model));
    json_replace(&s->calibrated_metrics, NULL);
    json_replace(&s->test_metrics, NULL);
}

double state_samples_per_second(const train_state *s)
{
    double stepping =
        s->seconds[TIME_COMPUTE] + s->seconds[TIME_ALLREDUCE] + s->seconds[TIME_WAITING];
    return stepping > 0 ? s->samples / stepping : 0;
}

void state_free(train_state *s)
{
    state_reopen(s);
    json_decref(s->best_metrics);
    model_free(&s->model);
    pool_free(&s->memory);
    *s = (train_state){0};
}
