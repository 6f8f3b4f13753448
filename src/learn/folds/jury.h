/* Predictions out of fold: each row's is made by the networks that did not learn from it. */
#pragma once

#include "learn/folds/roster.h"
#include "learn/folds/table.h"

/* What each recipe counts for, with the noise's last. Each kind adds up to 1, or is all 0. */
typedef struct {
    double shares[MOST_RECIPES + 1], noise_shares[MOST_RECIPES + 1];
} mixture;

/* Makes an empty model from the finished networks that a mixture has a use for, which it borrows.
 * They are in the roster's order, and have their final parameters or those that validation judged.
 */
status mixture_assemble(const mixture *m, const roster *r, bool as_judged, model *whole);

/* Lets such a model of final parameters outlive the roster, which can then only be freed. */
void mixture_take_over(const mixture *m, roster *r, model *whole);

/* One row's prediction out of fold. */
typedef struct {
    size_t number, fold; /* the row's */
    double weight;
    const double *truth, *outputs;
    const double *deviations; /* NULL for a model with no error bars */
} verdict;

typedef struct {
    status (*take)(void *context, const verdict *v);
    void *context;
} verdict_taker;

/* Predicts each row with the networks of its own fold, and keeps the metrics. A zeroed jury is
 * empty. */
typedef struct {
    pool memory;
    size_t folds;
    struct juror *jurors; /* one for each fold */
    metrics metrics;      /* of all the rows that it has judged */
} jury;

/* `whole` is from mixture_assemble, and must outlive the jury. */
status jury_start(jury *j, const model *whole, size_t folds, const kernels *k, size_t threads);

/* Judges, in order, those of the rows that have a target and a fold. */
status jury_judge(jury *j, const raw_rows *rows, const split *s, verdict_taker to);
void jury_free(jury *j);

/* A jury's whole work on a table, which every rank does for itself. */
status jury_judge_table(const model *whole, size_t folds, const fold_table *table,
                        const workplace *at, size_t threads, verdict_taker to);
