/* What sample.json holds. */
#include "run/plot_data.h"

#include <stdlib.h>

#include "base/random.h"
#include "store/json.h"

enum { PLOT_ROWS = 500 };
enum { ACTUAL, PREDICTED, DEVIATION, SERIES };
static const char *const series_names[] = {"actual", "predicted", "deviation"};

typedef struct plot_point {
    size_t number;
    double values[PLOT_TARGETS][SERIES]; /* NaN where there is none */
} plot_point;

bool plot_data_shows_row(size_t number, size_t rows)
{
    return random_unit(random_key(0, RANDOM_PLOT), number) < (double)PLOT_ROWS / (double)rows;
}

static double target_r2(const plot_data *p, const json_t *scores, size_t target)
{
    const char *name = p->targets->labels.items[target];
    json_t *r2 = json_object_get(json_object_get(json_object_get(scores, "targets"), name), "r2");
    return json_is_number(r2) ? json_number_value(r2) : INFINITY;
}

/* Each target joins the end of the list. If that is full, the best in it may have to make room. */
static void choose_targets(plot_data *p, const json_t *scores)
{
    for (size_t target = 0; target < p->targets->value_count; target++) {
        if (p->shown_count == PLOT_TARGETS) {
            size_t best = 0;
            for (size_t i = 1; i < PLOT_TARGETS; i++)
                if (target_r2(p, scores, p->shown[i]) >= target_r2(p, scores, p->shown[best]))
                    best = i;
            if (target_r2(p, scores, target) >= target_r2(p, scores, p->shown[best]))
                continue;
            memmove(p->shown + best, p->shown + best + 1,
                    (--p->shown_count - best) * sizeof *p->shown);
        }
        p->shown[p->shown_count++] = target;
    }
}

status plot_data_start(plot_data *p, const target_coder *targets, size_t rows, const json_t *scores)
{
    *p = (plot_data){.targets = targets, .rows = rows};
    if (targets->task != TASK_REGRESSION)
        return curves_start(&p->curves, targets);
    choose_targets(p, scores);
    return STATUS_OK;
}

status plot_data_add(plot_data *p, size_t number, const double *truth, const double *outputs,
                     const double *deviations, double weight)
{
    if (p->targets->task != TASK_REGRESSION) {
        curves_add(&p->curves, outputs, truth, weight);
    } else if (weight != 0 && plot_data_shows_row(number, p->rows)) {
        TRY(RESERVE(p->points, p->point_capacity, p->point_count + 1));
        plot_point *point = &p->points[p->point_count++];
        *point = (plot_point){.number = number};
        for (size_t i = 0; i < p->shown_count; i++) {
            point->values[i][ACTUAL] = truth[p->shown[i]];
            point->values[i][PREDICTED] = outputs[p->shown[i]];
            point->values[i][DEVIATION] = deviations ? deviations[p->shown[i]] : NAN;
        }
    }
    return STATUS_OK;
}

static int compare_points(const void *a, const void *b)
{
    size_t first = ((const plot_point *)a)->number, second = ((const plot_point *)b)->number;
    return (first > second) - (first < second);
}

static json_t *target_to_json(const plot_data *p, size_t shown)
{
    json_t *object = json_pack("{s:s}", "name", p->targets->labels.items[p->shown[shown]]);
    bool has_deviations = false;
    for (size_t i = 0; i < p->point_count; i++)
        has_deviations |= !isnan(p->points[i].values[shown][DEVIATION]);
    for (int k = 0; k < (has_deviations ? SERIES : DEVIATION); k++) {
        json_t *series = json_array();
        for (size_t i = 0; i < p->point_count; i++)
            if (!isnan(p->points[i].values[shown][ACTUAL]))
                json_array_append_new(series, json_from_number(p->points[i].values[shown][k]));
        json_object_set_new(object, series_names[k], series);
    }
    return object;
}

/* Every rank's points, in the order of their rows. */
static status join_points(plot_data *p, communicator *ranks)
{
    pool scratch = {0};
    byte_buffer all = {0};
    size_t size = sizeof *p->points;
    status s = communicator_join(ranks, &scratch, p->points, p->point_count, size, &all);
    if (s == STATUS_OK)
        s = RESERVE(p->points, p->point_capacity, p->point_count = all.size / size);
    if (s == STATUS_OK && all.size)
        qsort(memcpy(p->points, all.bytes, all.size), p->point_count, size, compare_points);
    pool_free(&scratch);
    return s;
}

status plot_data_finish(plot_data *p, communicator *ranks, const char *kind, json_t **object)
{
    bool has_curves = p->targets->task != TASK_REGRESSION;
    TRY(has_curves ? communicator_sum(ranks, p->curves.sums, p->curves.sum_count)
                   : join_points(p, ranks));
    if (!communicator_leads(ranks))
        return STATUS_OK;
    json_t *targets = json_array();
    for (size_t i = 0; i < p->shown_count; i++)
        json_array_append_new(targets, target_to_json(p, i));
    *object = json_pack("{s:s, s:o, s:o*}", "rows", kind, "targets", targets, "curves",
                        has_curves ? curves_to_json(&p->curves) : NULL);
    return STATUS_OK;
}

void plot_data_free(plot_data *p)
{
    free(p->points);
    curves_free(&p->curves);
}
