/* How well a model does on labelled rows. */
#include "evaluate/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "evaluate/coverage.h"
#include "evaluate/ranking.h"
#include "store/json.h"

const char *const metric_names[] = {"loss",
                                    "accuracy",
                                    "balanced_accuracy",
                                    "f1_macro",
                                    "log_loss",
                                    "auc",
                                    "average_precision",
                                    "rmse",
                                    "mae",
                                    "r2",
                                    "max_error",
                                    "nrmse",
                                    "nll",
                                    "coverage_90",
                                    NULL};

/* `sums` holds the totals, then PER_OUTPUT sums for each output, then the confusion matrix. */
enum { ROWS, LOSS, LOSS_WEIGHT, ANSWERS, CORRECT, LOG_LOSS, TOTALS };
enum { KNOWN, HITS, ACTUAL, PREDICTED }; /* KNOWN is the weight of the rows that have the target */
enum { SQUARED_ERROR = KNOWN + 1, ABSOLUTE_ERROR, OFFSET, SQUARED_OFFSET };
enum { BARRED = SQUARED_OFFSET + 1, SURPRISE, COVERED, PER_OUTPUT }; /* BARRED had a deviation */
enum { MOST_CONFUSED_CLASSES = 1000 };

// clang-format off
static const struct {
    enum { FOR_ALL, FOR_LABELS, FOR_TWO_CLASSES, FOR_QUANTITIES, FOR_SEVERAL_QUANTITIES } use;
    bool rises_when_better, needs_error_bars;
} traits[METRIC_COUNT] = {
    [METRIC_LOSS]              = {FOR_ALL,         .rises_when_better = false},
    [METRIC_ACCURACY]          = {FOR_LABELS,      .rises_when_better = true},
    [METRIC_BALANCED_ACCURACY] = {FOR_LABELS,      .rises_when_better = true},
    [METRIC_F1_MACRO]          = {FOR_LABELS,      .rises_when_better = true},
    [METRIC_LOG_LOSS]          = {FOR_LABELS,      .rises_when_better = false},
    [METRIC_AUC]               = {FOR_TWO_CLASSES, .rises_when_better = true},
    [METRIC_AVERAGE_PRECISION] = {FOR_TWO_CLASSES, .rises_when_better = true},
    [METRIC_RMSE]              = {FOR_QUANTITIES,  .rises_when_better = false},
    [METRIC_MAE]               = {FOR_QUANTITIES,  .rises_when_better = false},
    [METRIC_R2]                = {FOR_QUANTITIES,  .rises_when_better = true},
    [METRIC_MAX_ERROR]         = {FOR_QUANTITIES,  .rises_when_better = false},
    [METRIC_NRMSE]             = {FOR_SEVERAL_QUANTITIES, .rises_when_better = false},
    [METRIC_NLL]               = {FOR_QUANTITIES,  .needs_error_bars = true},
    [METRIC_COVERAGE_90]       = {FOR_QUANTITIES,  .needs_error_bars = true}};
// clang-format on

bool metric_applies(metric m, const target_coder *t)
{
    if (traits[m].use == FOR_TWO_CLASSES)
        return t->task == TASK_CLASSIFICATION && t->labels.count == 2;
    if (traits[m].use == FOR_SEVERAL_QUANTITIES)
        return t->task == TASK_REGRESSION && t->labels.count > 1;
    return traits[m].use == FOR_ALL ||
           (traits[m].use == FOR_QUANTITIES) == (t->task == TASK_REGRESSION);
}

bool metric_is_measured(metric m, const model *of)
{
    return metric_applies(m, &of->targets) && (of->bars.exist || !traits[m].needs_error_bars);
}

bool metric_rises_when_better(metric m)
{
    return traits[m].rises_when_better;
}

static double *output_sums(const metrics *m, size_t output)
{
    return m->sums + TOTALS + output * PER_OUTPUT;
}

/* [actual][predicted], or NULL. */
static double *confusion(const metrics *m)
{
    size_t classes = m->targets->labels.count;
    return m->sum_count > TOTALS + classes * PER_OUTPUT ? output_sums(m, classes) : NULL;
}

status metrics_start(metrics *m, const target_coder *targets)
{
    size_t outputs = targets->labels.count;
    *m = (metrics){
        .targets = targets, .sum_count = TOTALS + outputs * PER_OUTPUT, .peak_count = outputs};
    if (targets->task == TASK_CLASSIFICATION && outputs <= MOST_CONFUSED_CLASSES)
        m->sum_count += outputs * outputs;
    TRY(ALLOCATE(&m->memory, m->sums, m->sum_count));
    return ALLOCATE(&m->memory, m->peaks, m->peak_count);
}

void metrics_reset(metrics *m)
{
    memset(m->sums, 0, m->sum_count * sizeof *m->sums);
    memset(m->peaks, 0, m->peak_count * sizeof *m->peaks);
    m->score_count = 0;
    m->is_ranked = false;
}

static double surprise(double probability)
{
    return -log(probability < 1e-15 ? 1e-15 : probability);
}

static status add_class(metrics *m, const double *probabilities, size_t actual, double weight)
{
    size_t classes = m->targets->labels.count, predicted = likeliest_class(probabilities, classes);
    double hit = predicted == actual ? weight : 0;
    m->sums[ANSWERS] += weight;
    m->sums[CORRECT] += hit;
    m->sums[LOG_LOSS] += weight * surprise(probabilities[actual]);
    output_sums(m, actual)[HITS] += hit;
    output_sums(m, actual)[ACTUAL] += weight;
    output_sums(m, predicted)[PREDICTED] += weight;
    if (confusion(m))
        confusion(m)[actual * classes + predicted] += weight;
    if (classes == 2) {
        TRY(RESERVE(m->scores, m->score_capacity, m->score_count + 1));
        m->scores[m->score_count++] = (score){(float)probabilities[1], (int)actual, weight};
        m->is_ranked = false;
    }
    return STATUS_OK;
}

static void add_label(metrics *m, size_t label, double probability, double truth, double weight)
{
    bool actual = truth > 0.5, predicted = probability > 0.5;
    double *sums = output_sums(m, label), share = weight / (double)m->targets->labels.count;
    sums[KNOWN] += weight;
    m->sums[ANSWERS] += share;
    m->sums[CORRECT] += actual == predicted ? share : 0;
    m->sums[LOG_LOSS] +=
        share * (truth * surprise(probability) + (1 - truth) * surprise(1 - probability));
    sums[HITS] += actual && predicted ? weight : 0;
    sums[ACTUAL] += actual ? weight : 0;
    sums[PREDICTED] += predicted ? weight : 0;
}

/* The target's variance is summed about the model's centre, which is near its mean. */
static void add_value(metrics *m, size_t target, double predicted, double truth, double weight)
{
    double *sums = output_sums(m, target), error = fabs(predicted - truth);
    double offset = truth - scaling_undo(&m->targets->scaling, target, 0);
    sums[KNOWN] += weight;
    sums[SQUARED_ERROR] += weight * error * error;
    sums[ABSOLUTE_ERROR] += weight * error;
    sums[OFFSET] += weight * offset;
    sums[SQUARED_OFFSET] += weight * offset * offset;
    if (weight != 0 && error > m->peaks[target])
        m->peaks[target] = error;
}

/* The model gave a class that it lacks no chance. */
static void add_new_class(metrics *m, const double *probabilities, double weight)
{
    m->sums[ROWS] += 1;
    m->sums[ANSWERS] += weight;
    m->sums[LOSS_WEIGHT] += weight;
    m->sums[LOSS] += weight * surprise(0);
    m->sums[LOG_LOSS] += weight * surprise(0);
    output_sums(m, likeliest_class(probabilities, m->targets->labels.count))[PREDICTED] += weight;
}

status metrics_add(metrics *m, const double *output, const double *truth, double weight,
                   double loss)
{
    const target_coder *t = m->targets;
    size_t actual = t->task == TASK_CLASSIFICATION ? targets_class(t, truth) : 0;
    if (actual == NAME_ABSENT) {
        add_new_class(m, output, weight);
        return STATUS_OK;
    }
    double loss_weight = weight * t->class_weights[actual];
    m->sums[ROWS] += 1;
    m->sums[LOSS] += loss_weight * loss;
    m->sums[LOSS_WEIGHT] += loss_weight;
    if (t->task == TASK_CLASSIFICATION)
        return add_class(m, output, actual, weight);
    for (size_t i = 0; i < t->labels.count; i++)
        if (!isnan(truth[i]))
            (t->task == TASK_MULTILABEL ? add_label : add_value)(m, i, output[i], truth[i], weight);
    return STATUS_OK;
}

/* A constant that is predicted exactly, with no deviation, says nothing of the error bars. */
void metrics_add_deviations(metrics *m, const double *output, const double *deviations,
                            const double *truth, double weight)
{
    for (size_t i = 0; weight != 0 && i < m->targets->labels.count; i++) {
        double *sums = output_sums(m, i), sigma = deviations[i], error = fabs(output[i] - truth[i]);
        if (isnan(truth[i]) || (sigma == 0 && error == 0))
            continue;
        double z = error / sigma;
        sums[BARRED] += weight;
        sums[SURPRISE] += weight * (log(sqrt(2 * M_PI) * sigma) + z * z / 2);
        sums[COVERED] += z <= INTERVAL_90 ? weight : 0;
    }
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static int compare_scores(const void *a, const void *b)
{
    float x = ((const score *)a)->probability, y = ((const score *)b)->probability;
    return (x < y) - (x > y);
}

/* The second class is the positive one. */
ranking_metrics metrics_rank(score *scores, size_t count)
{
    if (count)
        qsort(scores, count, sizeof *scores, compare_scores);
    ranking r = {0};
    for (size_t i = 0; i < count;) {
        double tied[2] = {0, 0};
        const score *first = &scores[i];
        for (; i < count && compare_scores(first, &scores[i]) == 0; i++)
            tied[scores[i].is_second] += scores[i].weight;
        ranking_take(&r, tied);
    }
    return (ranking_metrics){ranking_auc(&r), ranking_average_precision(&r)};
}

static void compute_class_metrics(metrics *m, double values[METRIC_COUNT])
{
    double total = m->sums[ANSWERS], recall = 0, f1 = 0, count = (double)m->targets->labels.count;
    for (size_t c = 0; c < m->targets->labels.count; c++) {
        const double *s = output_sums(m, c);
        double found = ratio(s[HITS], s[ACTUAL]);
        double rejected =
            ratio(s[KNOWN] - s[ACTUAL] - s[PREDICTED] + s[HITS], s[KNOWN] - s[ACTUAL]);
        recall += m->targets->task == TASK_MULTILABEL ? (found + rejected) / 2 : found;
        f1 += s[ACTUAL] > 0 ? ratio(2 * s[HITS], s[ACTUAL] + s[PREDICTED]) : NAN;
    }
    values[METRIC_ACCURACY] = ratio(m->sums[CORRECT], total);
    values[METRIC_BALANCED_ACCURACY] = recall / count;
    values[METRIC_F1_MACRO] = f1 / count;
    values[METRIC_LOG_LOSS] = ratio(m->sums[LOG_LOSS], total);
    if (!m->is_ranked)
        m->ranking = metrics_rank(m->scores, m->score_count);
    m->is_ranked = true;
    values[METRIC_AUC] = m->ranking.auc;
    values[METRIC_AVERAGE_PRECISION] = m->ranking.average_precision;
}

static double sum_over(const metrics *m, range outputs, int which)
{
    double total = 0;
    for (size_t i = outputs.begin; i < outputs.end; i++)
        total += output_sums(m, i)[which];
    return total;
}

/* A constant has no variance to explain. Nor can a model explain any in a target that was constant
 * in training, so among several targets such a one is left out too. */
static void compute_errors(const metrics *m, range targets, double values[METRIC_COUNT])
{
    double total = 0, squared = 0, absolute = 0, unexplained = 0, varying = 0, peak = 0;
    for (size_t i = targets.begin; i < targets.end; i++) {
        const double *s = output_sums(m, i);
        double variation = s[SQUARED_OFFSET] - ratio(s[OFFSET] * s[OFFSET], s[KNOWN]);
        bool varies = variation > 1e-12 * s[SQUARED_OFFSET] && /* less is rounding */
                      (range_length(targets) == 1 || m->targets->scaling.spread[i] > 0);
        total += s[KNOWN];
        squared += s[SQUARED_ERROR];
        absolute += s[ABSOLUTE_ERROR];
        unexplained += varies ? s[SQUARED_ERROR] / variation : 0;
        varying += varies;
        peak = fmax(peak, m->peaks[i]);
    }
    values[METRIC_RMSE] = sqrt(ratio(squared, total));
    values[METRIC_MAE] = ratio(absolute, total);
    values[METRIC_R2] = 1 - ratio(unexplained, varying);
    values[METRIC_MAX_ERROR] = total > 0 ? peak : NAN;
    values[METRIC_NRMSE] = sqrt(ratio(unexplained, varying));
    values[METRIC_NLL] = ratio(sum_over(m, targets, SURPRISE), sum_over(m, targets, BARRED));
    values[METRIC_COVERAGE_90] = ratio(sum_over(m, targets, COVERED), sum_over(m, targets, BARRED));
}

void metrics_compute(metrics *m, double values[METRIC_COUNT])
{
    for (int i = 0; i < METRIC_COUNT; i++)
        values[i] = NAN;
    values[METRIC_LOSS] = ratio(m->sums[LOSS], m->sums[LOSS_WEIGHT]);
    if (m->targets->task == TASK_REGRESSION)
        compute_errors(m, (range){0, m->targets->labels.count}, values);
    else
        compute_class_metrics(m, values);
}

static json_t *confusion_to_json(const metrics *m)
{
    size_t classes = m->targets->labels.count;
    json_t *rows = json_array();
    for (size_t actual = 0; actual < classes; actual++) {
        json_t *row = json_array();
        for (size_t predicted = 0; predicted < classes; predicted++) {
            double cell = confusion(m)[actual * classes + predicted];
            bool whole = cell == floor(cell) && fabs(cell) < 0x1p53;
            json_array_append_new(row,
                                  whole ? json_integer((json_int_t)cell) : json_from_number(cell));
        }
        json_array_append_new(rows, row);
    }
    return rows;
}

static void set_metrics(json_t *object, const metrics *m, const double *values, bool is_whole)
{
    bool has_bars = !isnan(values[METRIC_COVERAGE_90]);
    for (int i = 0; i < METRIC_COUNT; i++)
        if (metric_applies(i, m->targets) && (has_bars || !traits[i].needs_error_bars) &&
            (is_whole || (i != METRIC_LOSS && i != METRIC_NRMSE)))
            json_object_set_new(object, metric_names[i], json_from_number(values[i]));
}

json_t *metrics_to_json(metrics *m)
{
    const names *labels = &m->targets->labels;
    double values[METRIC_COUNT];
    metrics_compute(m, values);
    json_t *object = json_pack("{s:I}", "rows", (json_int_t)m->sums[ROWS]);
    set_metrics(object, m, values, true);
    if (confusion(m)) {
        json_object_set_new(object, "labels", json_from_names(labels));
        json_object_set_new(object, "confusion", confusion_to_json(m));
    }
    if (m->targets->task != TASK_REGRESSION)
        return object;
    json_t *targets = json_object();
    for (size_t i = 0; i < labels->count; i++) {
        json_t *one = json_object();
        compute_errors(m, (range){i, i + 1}, values);
        set_metrics(one, m, values, false);
        json_object_set_new(targets, labels->items[i], one);
    }
    json_object_set_new(object, "targets", targets);
    return object;
}

void metrics_free(metrics *m)
{
    pool_free(&m->memory);
    free(m->scores);
    *m = (metrics){0};
}
