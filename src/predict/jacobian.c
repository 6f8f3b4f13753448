/* The outputs' derivatives by the raw inputs. */
#include "predict/jacobian.h"

/* An output's gradient by the last z is a factor, kept in double precision, times a direction.
 * The factor is a softmax's probability, or the slope of the activation and the scaling. */
static double factor_of(const model *m, const row_scratch *s, size_t output)
{
    if (m->objective.output == ACTIVATION_SOFTMAX)
        return s->value[output];
    if (m->targets.task != TASK_REGRESSION)
        return s->next[output];
    return s->next[output] * scaling_undo_slope(&m->targets.scaling, output, s->value[output]);
}

/* A softmax's 1 - p is the sum of the others, which keeps its digits when p is near 1. */
static void set_direction(const model *m, const double *factors, size_t output, float *direction)
{
    bool is_softmax = m->objective.output == ACTIVATION_SOFTMAX;
    double own = is_softmax ? 0 : 1;
    for (size_t i = 0; i < network_outputs(&m->network); i++) {
        direction[i] = is_softmax && i != output ? (float)-factors[i] : 0;
        own -= direction[i];
    }
    direction[output] = (float)own;
}

bool jacobian_add(const single_predictor *p, const double *raw, double part, row_scratch *s,
                  double *room, double *sums)
{
    const model *m = p->model;
    size_t inputs = m->features.value_count, outputs = model_outputs(m);
    if (!single_forward(p, raw, s))
        return false;
    for (size_t i = 0; i < outputs; i++)
        s->wide[i] = factor_of(m, s, i);
    for (size_t output = 0; output < outputs; output++, sums += inputs) {
        set_direction(m, s->wide, output, s->value);
        single_backward(p, s);
        featuriser_differentiate(&m->features, raw, s->slots, s->value, room);
        double factor = part * s->wide[output];
        for (size_t i = 0; i < inputs; i++)
            sums[i] += room[i] * factor;
    }
    return true;
}
