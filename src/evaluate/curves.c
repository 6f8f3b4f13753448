/* ROC and precision-recall curves. */
#include "evaluate/curves.h"

#include "evaluate/ranking.h"

enum { BINS = 4096, MOST_OWN_CURVES = 50 };

/* A point is kept once its coordinates have moved this far in all: a few pixels. */
static const double POINT_DISTANCE = 1.0 / 128;

enum { RECALL, FALSE_POSITIVE_RATE, PRECISION, COORDINATES };
static const char *const coordinate_names[] = {"recall", "false_positive_rate", "precision"};

status curves_start(curves *c, const target_coder *targets)
{
    size_t outputs = targets->labels.count;
    bool has_two_classes = targets->task == TASK_CLASSIFICATION && outputs == 2;
    *c = (curves){.targets = targets,
                  .own = {has_two_classes, outputs <= MOST_OWN_CURVES ? outputs : 0},
                  .pools = outputs > 1 && !has_two_classes};
    c->sum_count = (range_length(c->own) + c->pools) * BINS * 2;
    return ALLOCATE(&c->memory, c->sums, c->sum_count);
}

/* Bins go by the logit, so that rare classes and sure models spread over many. One is 0.002 wide at
 * even odds and 0.02 at 3,000 to 1. The likeliest rows come first. */
static size_t bin_of(double probability)
{
    double logit = fmin(fmax(log(probability / (1 - probability)), -1000), 1000);
    return (size_t)((1 - logit / (4 + fabs(logit))) * BINS / 2);
}

static double *bin_sums(const curves *c, size_t curve, size_t bin)
{
    return c->sums + (curve * BINS + bin) * 2;
}

void curves_add(curves *c, const double *probabilities, const double *truth, double weight)
{
    bool is_multilabel = c->targets->task == TASK_MULTILABEL;
    size_t actual = is_multilabel ? 0 : targets_class(c->targets, truth);
    for (size_t i = c->own.begin; actual != NAME_ABSENT && i < c->targets->labels.count; i++) {
        if (is_multilabel && isnan(truth[i]))
            continue;
        bool is_positive = is_multilabel ? truth[i] > 0.5 : i == actual;
        size_t bin = bin_of(probabilities[i]);
        if (i < c->own.end)
            bin_sums(c, i - c->own.begin, bin)[is_positive] += weight;
        if (c->pools)
            bin_sums(c, range_length(c->own), bin)[is_positive] += weight;
    }
}

static json_t *rounded(double share)
{
    return json_real(round(share * 1e6) / 1e6);
}

/* Lowers the threshold bin by bin. `whole` has already taken them all. */
static void add_points(json_t *object, const curves *c, size_t curve, const ranking *whole)
{
    ranking r = {0};
    double kept[COORDINATES] = {-1};
    for (int k = 0; k < COORDINATES; k++)
        json_object_set_new(object, coordinate_names[k], json_array());
    for (size_t bin = 0; bin < BINS; bin++) {
        const double *tied = bin_sums(c, curve, bin);
        if (tied[0] + tied[1] == 0)
            continue;
        ranking_take(&r, tied);
        double point[] = {[RECALL] = r.above[1] / whole->above[1],
                          [FALSE_POSITIVE_RATE] = r.above[0] / whole->above[0],
                          [PRECISION] = ranking_precision(&r)};
        double moved = 0;
        for (int k = 0; k < COORDINATES; k++)
            moved += fabs(point[k] - kept[k]);
        if (moved < POINT_DISTANCE && point[RECALL] + point[FALSE_POSITIVE_RATE] < 2)
            continue;
        for (int k = 0; k < COORDINATES; k++) {
            kept[k] = point[k];
            json_array_append_new(json_object_get(object, coordinate_names[k]), rounded(point[k]));
        }
    }
}

json_t *curves_to_json(const curves *c)
{
    json_t *all = json_array();
    for (size_t curve = 0, own = range_length(c->own); curve < own + c->pools; curve++) {
        ranking whole = {0};
        for (size_t bin = 0; bin < BINS; bin++)
            ranking_take(&whole, bin_sums(c, curve, bin));
        if (isnan(ranking_auc(&whole)))
            continue;
        json_t *object =
            json_pack("{s:s?, s:o, s:o}", "label",
                      curve < own ? c->targets->labels.items[c->own.begin + curve] : NULL, "auc",
                      rounded(ranking_auc(&whole)), "average_precision",
                      rounded(ranking_average_precision(&whole)));
        add_points(object, c, curve, &whole);
        json_array_append_new(all, object);
    }
    return all;
}

void curves_free(curves *c)
{
    pool_free(&c->memory);
    *c = (curves){0};
}
