/* Learning from the validation rows, once they have been scored. */
#include "train/refit.h"

#include <string.h>

/* A scaled squared error below this leaves next to no noise to be fitted. */
static const double NOISELESS_LOSS = 1e-5;

bool refit_is_ahead(const trainer *t)
{
    return t->plan.refits && !t->state->refit_step;
}

/* On data with no noise, an early best model only means that a validation row or two lie far from
 * the others. */
static bool is_noiseless(const trainer *t)
{
    const settings *s = t->settings;
    return s->loss.kind == LOSS_MSE && s->monitor == METRIC_LOSS && s->scale != SCALE_NONE &&
           t->state->best_score < NOISELESS_LOSS;
}

/* The refit's length. No validation can stop it, so it is shorter where the best model came early.
 * BFGS has no schedule that needs a least length, and soon fits any noise. */
static size_t count_steps(const trainer *t)
{
    size_t planned = t->state->validated_steps, best = t->state->best_step;
    if (t->settings->optimiser == OPTIMISER_BFGS)
        return (is_noiseless(t) ? planned : best) / 3;
    return size_clamp(best, planned / 4, planned / 2);
}

/* A later job that is given more --epochs spends them here. */
void refit_restore_plan(trainer *t)
{
    const train_state *state = t->state;
    if (!state->refit_step)
        return;
    size_t planned = state->validated_steps, epoch = t->plan.order.steps;
    size_t steps = count_steps(t);
    size_t added = size_max(t->settings->epochs * epoch, planned) - planned;
    t->plan.schedule = schedule_after(t->settings, state->refit_step,
                                      divide_up(steps + !steps, epoch) * epoch + added);
    t->stepper.schedule = t->plan.schedule;
}

void refit_restore_shard(trainer *t)
{
    if (t->state->refit_step)
        shard_admit_all(&t->shard);
}

void refit_begin(trainer *t)
{
    train_state *state = t->state;
    float *parameters = state->model.parameters;
    size_t bytes = state->model.network.parameter_count * sizeof *parameters;
    if (state_has_validated(state))
        memcpy(parameters, state->best, bytes);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        if (state->kept[i])
            i == KEPT_AVERAGE ? memcpy(state->kept[i], parameters, bytes)
                              : memset(state->kept[i], 0, bytes);
    stepper_start(&t->stepper, parameters, state->kept);
    if (t->stepper.bfgs) /* its last inverse Hessian says little of a much earlier point */
        bfgs_restart(t->stepper.bfgs, parameters,
                     is_noiseless(t) || 4 * state->best_step >= state->position.step);
    state->refit_step = state->position.step;
    state->validated_steps = t->plan.schedule.total_steps;
    refit_restore_plan(t);
    refit_restore_shard(t);
}
