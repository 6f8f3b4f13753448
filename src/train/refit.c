/* Learning from the validation rows, once they have been scored. */
#include "train/refit.h"

#include <string.h>

bool refit_is_ahead(const trainer *t)
{
    return t->plan.refits && !t->state->refit_step;
}

/* It has no validation to stop it, so it is shorter where the best model came early. A later job
 * that is given more --epochs spends them here. */
void refit_restore_plan(trainer *t)
{
    const train_state *state = t->state;
    if (!state->refit_step)
        return;
    size_t planned = state->validated_steps, epoch = t->plan.order.steps;
    size_t steps = size_clamp(state->best_step, planned / 4, planned / 2);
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
    state->bfgs.numbers.has_point = 0;
    if (t->stepper.bfgs) /* its inverse Hessian is still a good guess */
        bfgs_start(t->stepper.bfgs, &state->bfgs, parameters);
    state->refit_step = state->position.step;
    state->validated_steps = t->plan.schedule.total_steps;
    refit_restore_plan(t);
    refit_restore_shard(t);
}
