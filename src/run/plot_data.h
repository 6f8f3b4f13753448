/* What sample.json holds, made from scored rows wherever they come from: a few hundred of a
 * regression's rows, or another task's curves. It is the same however the ranks share the rows. */
#pragma once

#include "cluster/communicator.h"
#include "evaluate/curves.h"

enum { PLOT_TARGETS = 12 };

typedef struct {
    const target_coder *targets;
    size_t rows; /* over all ranks */
    size_t shown[PLOT_TARGETS], shown_count;
    struct plot_point *points;
    size_t point_count, point_capacity;
    curves curves;
} plot_data;

/* Whether a regression's plots show the row that has this number in its table, as one of `rows`. */
bool plot_data_shows_row(size_t number, size_t rows);

/* `scores` is from metrics_to_json, the same on every rank, or NULL. Of many targets, those with
 * the lowest r2 in it are shown, or else the first. Call plot_data_free even after a failure. */
status plot_data_start(plot_data *p, const target_coder *targets, size_t rows,
                       const json_t *scores);

/* `truth` is the row's raw targets, and `outputs` what the model gave. `deviations` may be NULL. */
status plot_data_add(plot_data *p, size_t number, const double *truth, const double *outputs,
                     const double *deviations, double weight);

/* Collective. The lead gets a new object, whose `rows` is `kind`, such as "validation". */
status plot_data_finish(plot_data *p, communicator *ranks, const char *kind, json_t **object);
void plot_data_free(plot_data *p);
