/* Calibration of a model that was trained with label smoothing. */
#include "train/calibrate.h"

#include <math.h>
#include <string.h>

#include "cluster/cluster.h"
#include "train/validate.h"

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
} trial;

/* `scores` are the logits of some classes, up to a constant, and `labelled` is that of the label.
 */
static void add_choice(trial *t, const double *scores, size_t classes, double labelled,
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
    trial *t = context;
    size_t outputs = t->targets->labels.count, values = t->targets->value_count;
    for (size_t i = 0; i < range_length(rows); i++) {
        const double *truth = h->truth + (rows.begin + i) * (values + 1);
        double *p = h->outputs + i * outputs, weight = truth[values];
        for (size_t c = 0; t->targets->task == TASK_MULTILABEL && c < outputs; c++) {
            double logit = safe_log(p[c]) - safe_log(1 - p[c]);
            add_choice(t, (double[]){0, logit}, 2, truth[c] * logit, weight);
        }
        if (t->targets->task == TASK_MULTILABEL)
            continue;
        for (size_t c = 0; c < outputs; c++)
            p[c] = safe_log(p[c]);
        size_t label = targets_class(t->targets, truth);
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

status calibrate_apply(run *r)
{
    const network *n = &r->now.model.network;
    if (r->now.state.calibration == 0)
        return STATUS_OK;
    TRY(ALLOCATE(&r->memory, r->calibrated, n->parameter_count));
    memcpy(r->calibrated, r->now.best, n->parameter_count * sizeof *r->calibrated);
    for (size_t i = n->layers[n->layer_count - 1].weight; i < n->parameter_count; i++)
        r->calibrated[i] *= (float)r->now.state.calibration;
    return STATUS_OK;
}

status calibrate_best(run *r, bool *complete)
{
    *complete = true;
    if (r->settings.label_smoothing == 0 || run_best_parameters(r) != r->now.best)
        return STATUS_OK;
    trial t = {&r->now.model.targets, .doubt = 1 / ((double)r->validation_rows + 2)};
    TRY(validate_holdout(r, &r->validation, r->now.best, &(inspector){add_rows, &t}, complete));
    if (!*complete)
        return STATUS_OK;
    TRY(cluster_sum(t.losses, FACTORS));
    r->now.state.calibration = best_factor(t.losses);
    TRY(calibrate_apply(r));
    TRY(validate_holdout(r, &r->validation, r->calibrated, NULL, complete));
    if (!*complete)
        return STATUS_OK;
    json_object_set(r->now.notes, "uncalibrated", json_object_get(r->now.notes, "validation"));
    json_object_set_new(r->now.notes, "validation", metrics_to_json(&r->metrics));
    return STATUS_OK;
}

void calibrate_undo(run *r)
{
    json_t *before = json_object_get(r->now.notes, "uncalibrated");
    if (before)
        json_object_set(r->now.notes, "validation", before);
    json_object_del(r->now.notes, "uncalibrated");
    r->now.state.calibration = 0;
}
