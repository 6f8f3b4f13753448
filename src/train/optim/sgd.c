/* Stochastic gradient descent, with or without momentum. Its step is in kernels/ops/update.h. */
#include "train/optim/optimiser.h"

static bool keeps(const settings *s, kept_array array)
{
    return array == KEPT_FIRST && s->momentum != 0;
}

static void set_rule(update_rule *r, const settings *s, size_t step)
{
    (void)step;
    r->kind = s->momentum == 0 ? UPDATE_SGD : s->nesterov ? UPDATE_NESTEROV : UPDATE_MOMENTUM;
    r->beta1 = (float)s->momentum;
}

const optimiser_method sgd_method = {.keeps = keeps, .set_rule = set_rule};
