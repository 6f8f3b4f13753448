/* Calibration of a model that was trained with label smoothing. */
#include "train/calibrate.h"

#include <math.h>

/* The factors that are tried: from 1/2 up to 8, four to an octave. */
enum { FACTORS = 17, FACTOR_OF_ONE = 4 };

static double factor_at(double index)
{
    return exp2((index - FACTOR_OF_ONE) / 4);
}

typedef struct {
    const target_coder *targets;
    double doubt;           /* about each label, so that a perfect score does not mean certainty */
    double losses[FACTORS]; /* summed over rows */
} search;

/* `scores` are some classes' logits, up to a constant. `labelled` is the label's own. */
static void add_choice(search *t, const double *scores, size_t classes, double labelled,
                       double weight)
{
    double largest = scores[0], mean = 0;
    for (size_t c = 0; c < classes; c++) {
        largest = fmax(largest, scores[c]);
        mean += scores[c] / (double)classes;
    }
    double expected = (1 - t->doubt) * labelled + t->doubt * mean - largest;
    for (int i = 0; i < FACTORS; i++) {
        double factor = factor_at(i), total = 0;
        for (size_t c = 0; c < classes; c++)
            total += expf((float)(factor * (scores[c] - largest)));
        t->losses[i] += weight * (log(total) - factor * expected);
    }
}

static double safe_log(double probability)
{
    return log(fmax(probability, 1e-30));
}

/* Overwrites the holdout's outputs with their logarithms. */
static void add_rows(void *context, const holdout *h, range rows)
{
    search *t = context;
    size_t outputs = t->targets->labels.count;
    for (size_t i = 0; i < range_length(rows); i++) {
        const double *truth = holdout_truth(h, rows.begin + i);
        double *p = h->outputs + i * outputs, weight = holdout_weight(h, rows.begin + i);
        for (size_t c = 0; t->targets->task == TASK_MULTILABEL && c < outputs; c++) {
            double logit = safe_log(p[c]) - safe_log(1 - p[c]);
            if (!isnan(truth[c]))
                add_choice(t, (double[]){0, logit}, 2, truth[c] * logit, weight);
        }
        if (t->targets->task == TASK_MULTILABEL)
            continue;
        for (size_t c = 0; c < outputs; c++)
            p[c] = safe_log(p[c]);
        size_t label = targets_class(t->targets, truth);
        if (label != NAME_ABSENT)
            add_choice(t, p, outputs, p[label], weight * t->targets->class_weights[label]);
    }
}

/* The bottom of a parabola through the least loss and its neighbours. */
static double best_factor(const double *losses)
{
    int best = FACTOR_OF_ONE;
    for (int i = 0; i < FACTORS; i++)
        best = losses[i] < losses[best] ? i : best;
    if (best == 0 || best == FACTORS - 1)
        return factor_at(best);
    double curvature = losses[best - 1] - 2 * losses[best] + losses[best + 1];
    return factor_at(best +
                     (curvature > 0 ? (losses[best - 1] - losses[best + 1]) / (2 * curvature) : 0));
}

status calibrate_find_factor(scorer *s, holdout *validation, size_t rows, const float *parameters,
                             double *factor)
{
    search t = {&validation->model->targets, .doubt = 1 / ((double)rows + 2)};
    bool complete = false;
    *factor = 0;
    TRY(scorer_run(s, validation, parameters, &(inspector){add_rows, &t}, &complete));
    if (!complete)
        return STATUS_OK;
    TRY(communicator_sum(s->at->ranks, t.losses, FACTORS));
    *factor = best_factor(t.losses);
    return STATUS_OK;
}
