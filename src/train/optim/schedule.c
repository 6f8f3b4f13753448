/* The learning rate at each step. */
#include "train/optim/schedule.h"

#include <math.h>

schedule schedule_plan(const settings *s, size_t steps_per_epoch)
{
    size_t total = s->epochs * steps_per_epoch;
    return (schedule){s->schedule, s->lr, (size_t)round(s->warmup * (double)total), total};
}

double schedule_rate(const schedule *s, size_t step, size_t halvings)
{
    if (step < s->warmup_steps)
        return s->peak * (double)(step + 1) / (double)s->warmup_steps;
    /* Resuming with fewer --epochs can leave the run beyond its schedule's end. */
    double done =
        fmin(1, (double)(step - s->warmup_steps) / (double)(s->total_steps - s->warmup_steps));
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
