/* AdamW. Its step is in kernels/ops/update.h. */
#include "train/optim/adamw.h"

#include <math.h>

bool adamw_keeps(const settings *s, kept_array array)
{
    (void)s;
    return array == KEPT_FIRST || array == KEPT_SECOND;
}

void adamw_set_rule(update_rule *r, const settings *s, size_t step)
{
    r->kind = UPDATE_ADAMW;
    r->beta1 = (float)s->betas[0];
    r->beta2 = (float)s->betas[1];
    r->rest1 = (float)(1 - s->betas[0]);
    r->rest2 = (float)(1 - s->betas[1]);
    r->correction1 = (float)(1 / (1 - pow(s->betas[0], (double)(step + 1))));
    r->correction2 = (float)(1 / sqrt(1 - pow(s->betas[1], (double)(step + 1))));
}

const optimiser_method adamw_method = {.keeps = adamw_keeps, .set_rule = adamw_set_rule};
