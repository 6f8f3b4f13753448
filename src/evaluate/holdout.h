/* Labelled rows that a model is scored on, kept encoded so that scoring them again is cheap. */
#pragma once

#include "data/row_source.h"
#include "evaluate/metrics.h"
#include "predict/predictor.h"
#include "store/scratch.h"

enum { HOLDOUT_ENCODED, HOLDOUT_TRUTH, HOLDOUT_NUMBERS, HOLDOUT_RAW, HOLDOUT_PARTS };

/* Zeroed but for its model, it is empty. */
typedef struct {
    const model *model;
    bool takes_new_labels; /* as errors, where it would refuse a class that the model lacks */
    /* Rows that take more than this go to unnamed files near this folder; NULL for never. The
     * arrays below still hold them all, as the kernel brings in the pages that are touched. */
    const char *spill_folder;
    size_t most_bytes;

    size_t count, new_labels;
    size_t unusable; /* values that had to be imputed (see featuriser_encode) */
    float *encoded;  /* rows in the model's layout, with no weight */
    double *truth;   /* [count][raw targets, then the weight] */
    size_t *numbers; /* [count]: where each row is in its table */
    double *raw;     /* [count][inputs], for several networks or error bars; else NULL */
    double *outputs, *deviations; /* these three are for the rows last scored */
    float *losses;
    scratch_array stores[HOLDOUT_PARTS]; /* of the four arrays of all rows */
    size_t output_capacity, loss_capacity, deviation_capacity;
} holdout;

/* A row's raw targets. */
static inline const double *holdout_truth(const holdout *h, size_t row)
{
    return h->truth + row * (h->model->targets.value_count + 1);
}

static inline double holdout_weight(const holdout *h, size_t row)
{
    return holdout_truth(h, row)[h->model->targets.value_count];
}

/* What a row's class counts for in the loss; 1 if it has none, or one that the model lacks. */
double holdout_class_weight(const holdout *h, size_t row);

/* What a holdout takes for each of its rows. */
size_t holdout_row_bytes(const model *m);
size_t holdout_part_bytes(const model *m, size_t part);

/* Encodes the slots and the targets of row `i` of `rows`, and adds to `*unusable`. */
status encode_labelled_row(const model *m, const raw_rows *rows, size_t i, float *encoded,
                           size_t *unusable);

/* Adds row `i` of `rows`, unless its target is missing. */
status holdout_add(holdout *h, const raw_rows *rows, size_t i);

/* Puts a row of another holdout of the same model in a place that is reserved. */
void holdout_copy_row(holdout *h, size_t place, const holdout *from, size_t row);

/* Makes room for this many rows in all. */
status holdout_reserve(holdout *h, size_t rows);

/* How many rows may be touched between two calls of holdout_rest. */
size_t holdout_stretch(const holdout *h);

/* Gives back the memory of rows that are in files. Nothing is lost. */
void holdout_rest(const holdout *h);

/* The same, now and then, for a loop that has come to this row. */
void holdout_pass_by(const holdout *h, size_t row);

/* Refuses a source none of whose labelled `rows` can be scored. */
status holdout_check_labels(const model *m, const char *name, size_t rows, size_t new_labels);

/* Finds `outputs` and `losses` for some of the rows, and any `deviations` if asked to.
 * `parameters` may be NULL for the model's own. */
status holdout_predict(holdout *h, range rows, const predictor *p, const float *parameters,
                       bool with_deviations);

/* The same, and adds the rows to the metrics. */
status holdout_score(holdout *h, range rows, const predictor *p, const float *parameters,
                     metrics *m);
void holdout_free(holdout *h);
