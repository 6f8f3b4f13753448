/* Labelled rows that a model is scored on, kept encoded so that scoring them again is cheap. */
#pragma once

#include "data/dataset.h"
#include "data/metrics.h"
#include "model/predictor.h"

/* Zeroed but for its model, it is empty. */
typedef struct {
    const model *model;
    size_t count;
    size_t unusable; /* values that had to be imputed (see featuriser_encode) */
    float *encoded;  /* [count][slots, then encoded targets] */
    double *truth;   /* [count][raw targets, then the weight] */
    size_t *numbers; /* [count]: where each row is in its table */
    double *outputs; /* these two are for the rows last scored */
    float *losses;
    size_t encoded_capacity, truth_capacity, number_capacity, output_capacity, loss_capacity;
} holdout;

/* Encodes row `i` of `rows` as a model's slots followed by its targets, and adds to `*unusable`. */
status encode_labelled_row(const model *m, const raw_rows *rows, size_t i, float *encoded,
                           size_t *unusable);

/* Adds row `i` of `rows`, unless its target is missing. */
status holdout_add(holdout *h, const raw_rows *rows, size_t i);

/* Adds some of the rows to the metrics. `parameters` may be NULL for the model's own. */
status holdout_score(holdout *h, range rows, const predictor *p, const float *parameters,
                     metrics *m);
void holdout_free(holdout *h);
