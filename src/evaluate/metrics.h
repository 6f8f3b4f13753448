/* How well a model does on labelled rows. Accumulators are merged by adding their `sums`, taking
 * the greatest of their `peaks` and joining their `scores`. Row weights count throughout. */
#pragma once

#include <jansson.h>

#include "model/model.h"

typedef enum {
    METRIC_LOSS,
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_F1_MACRO,
    METRIC_LOG_LOSS,
    METRIC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_R2,
    METRIC_MAX_ERROR,
    METRIC_NRMSE,
    METRIC_NLL,
    METRIC_COVERAGE_90,
    METRIC_COUNT
} metric;

extern const char *const metric_names[];

/* A metric applies if it suits the targets. It is measured if the model also has what it needs,
 * such as error bars. */
bool metric_applies(metric m, const target_coder *t);
bool metric_is_measured(metric m, const model *of);
bool metric_rises_when_better(metric m);

/* One row of a two-class problem, for the metrics of ranking. */
typedef struct {
    float probability; /* of the second class */
    int is_second;
    double weight;
} score;

typedef struct {
    double auc, average_precision;
} ranking_metrics;

/* Sorts the scores. */
ranking_metrics metrics_rank(score *scores, size_t count);

typedef struct {
    pool memory;
    const target_coder *targets;
    double *sums, *peaks;
    size_t sum_count, peak_count;
    score *scores;
    size_t score_count, score_capacity;
    bool is_ranked; /* `ranking` is of all rows so far, whether or not `scores` has them */
    ranking_metrics ranking;
} metrics;

status metrics_start(metrics *m, const target_coder *targets);
void metrics_reset(metrics *m);

/* `truth` is the row's raw targets, of which missing ones are passed over, and `output` what the
 * model gave. */
status metrics_add(metrics *m, const double *output, const double *truth, double weight,
                   double loss);

/* For a model with error bars: what they say of a row that metrics_add was given. */
void metrics_add_deviations(metrics *m, const double *output, const double *deviations,
                            const double *truth, double weight);

/* Computes every metric: NaN where it does not apply, or is undefined for these rows. */
void metrics_compute(metrics *m, double values[METRIC_COUNT]);

/* A new object with `rows`, the metrics that apply, and `confusion` or `targets`. */
json_t *metrics_to_json(metrics *m);
void metrics_free(metrics *m);
