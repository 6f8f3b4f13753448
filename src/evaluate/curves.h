/* ROC and precision-recall curves, from histograms of the probabilities that labelled rows were
 * given. Accumulators are merged by adding their `sums`, so no rank needs another's rows. */
#pragma once

#include <jansson.h>

#include "base/sizes.h"
#include "model/features/targets.h"

/* A zeroed one is empty. */
typedef struct {
    pool memory;
    const target_coder *targets;
    range own;    /* the classes or labels that have a curve each, against the rest */
    bool pools;   /* a last curve takes every class's or label's answers together */
    double *sums; /* [curve][bin][the weight of negative rows, then of positive ones] */
    size_t sum_count;
} curves;

/* For a classification or a multi-label task. */
status curves_start(curves *c, const target_coder *targets);

/* `truth` is the row's raw targets. Missing labels and unknown classes are passed over. */
void curves_add(curves *c, const double *probabilities, const double *truth, double weight);

/* A new array of the curves that have rows of both kinds. docs/formats.md lists the fields. */
json_t *curves_to_json(const curves *c);
void curves_free(curves *c);
