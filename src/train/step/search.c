/* A step of BFGS, from the gradient on. */
#include "train/step/search.h"

#include "base/clock.h"

void search_enter(const stepper *s)
{
    const optimiser *o = &s->optimiser;
    bfgs_set_probe(s->bfgs, o->parameters);
    for (size_t i = 0; i < o->network->layer_count; i++) {
        const tensor *t = network_matrix(o->network, i);
        weight_copies_renew(&o->copies[i], s->kernels, t, o->parameters,
                            (weight_block){{0, t->rows}, {0, t->columns}});
    }
}

void search_leave(const stepper *s)
{
    bfgs_set_accepted(s->bfgs, s->optimiser.parameters);
}

/* The line search compares losses that differ in their last digits, so they are added in double. */
void search_note_losses(const stepper *s, const pass *p, size_t samples, size_t partial,
                        bool accumulate)
{
    double sum = accumulate ? s->exact_losses[partial] : 0;
    for (size_t i = 0; i < samples; i += 4)
        sum += ((double)p->losses[i] + p->losses[i + 1]) +
               ((double)p->losses[i + 2] + p->losses[i + 3]);
    s->exact_losses[partial] = sum;
}

static void add_ranks(const stepper *s, double *seconds)
{
    double *sums = s->bfgs->sums;
    sums[BFGS_SUM_LOSS] = 0;
    for (size_t partial = 0; partial < s->division.partials; partial++)
        sums[BFGS_SUM_LOSS] += s->exact_losses[partial];
    sums[BFGS_SUM_INTERRUPT] = s->total[SUM_INTERRUPT];
    bfgs_take_gradient(s->bfgs, s->optimiser.gradient);
    double start = clock_seconds();
    communicator_sum_in_step(s->ranks, sums, BFGS_SUM_GRADIENT + s->bfgs->state->size);
    *seconds = s->ranks->size > 1 ? clock_seconds() - start : 0;
}

void search_step(const stepper *s, member me, double *seconds)
{
    if (me.index == 0)
        add_ranks(s, seconds);
    bfgs_update(s->bfgs, me, seconds);
    if (me.index == 0) {
        s->total[SUM_LOSS] = (float)bfgs_loss(s->bfgs);
        s->total[SUM_INTERRUPT] = (float)s->bfgs->sums[BFGS_SUM_INTERRUPT];
        search_enter(s);
    }
    member_wait(me);
}
