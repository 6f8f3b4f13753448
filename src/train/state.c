/* All that training changes. */
#include "train/state.h"

const char *const time_names[TIME_KINDS] = {"total",   "load",       "compute", "allreduce",
                                            "waiting", "validation", "io"};

const float *state_current_parameters(const train_state *s)
{
    return s->kept[KEPT_AVERAGE] && s->position.step > 0 ? s->kept[KEPT_AVERAGE]
                                                         : s->model.parameters;
}

const float *state_best_parameters(const train_state *s)
{
    if (s->calibrated)
        return s->calibrated;
    return state_has_validated(s) ? s->best : state_current_parameters(s);
}

static void drop(train_state *s, float **array)
{
    pool_release(&s->memory, *array);
    *array = NULL;
}

void state_drop_unused(train_state *s, const settings *chosen, bool validates)
{
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        if (!optimiser_keeps(chosen, i))
            drop(s, &s->kept[i]);
    if (!validates)
        drop(s, &s->best);
}

status state_calibrate(train_state *s)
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
            i < last.begin || i >= last.end ? s->best[i] : s->best[i] * (float)s->calibration;
    s->calibrated = scaled;
    return STATUS_OK;
}

void state_reopen(train_state *s)
{
    s->finished = false;
    s->calibration = 0;
    drop(s, &s->calibrated);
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
