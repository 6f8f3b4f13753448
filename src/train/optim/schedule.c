/* The learning rate at each step. */
#include "train/optim/schedule.h"

#include <math.h>

schedule schedule_plan(const settings *s, size_t steps_per_epoch)
{
    return schedule_after(s, 0, s->epochs * steps_per_epoch);
}

schedule schedule_after(const settings *s, size_t first_step, size_t steps)
{
    return (schedule){s->schedule, s->lr, (size_t)round(s->warmup * (double)steps),
                      first_step + steps, first_step};
}

double schedule_rate(const schedule *s, size_t step, size_t halvings)
{
    size_t steps = s->total_steps - s->first_step;
    step -= s->first_step;
    if (step < s->warmup_steps)
        return s->peak * (double)(step + 1) / (double)s->warmup_steps;
    /* Resuming with fewer --epochs can leave the run beyond its schedule's end. */
    double done = fmin(1, (double)(step - s->warmup_steps) / (double)(steps - s->warmup_steps));
    switch (s->kind) {
    case SCHEDULE_COSINE:
        return s->peak * (1 + cos(M_PI * done)) / 2;
    case SCHEDULE_LINEAR:
        return s->peak * (1 - done);
    case SCHEDULE_PLATEAU:
        return s->peak * exp2(-(double)halvings);
    case SCHEDULE_CONSTANT:
        break;
    }
    return s->peak;
}
