/* The error bars of a run with folds, from its errors out of fold. */
#pragma once

#include "learn/folds/jury.h"

/* A quantile is no centre for an interval. */
static inline bool bars_suit(const settings *s)
{
    return s->task == TASK_REGRESSION && s->loss.kind != LOSS_QUANTILE;
}

/* Makes a table for the noise to learn from: `table`'s rows, with the mixture's errors as their
 * targets. It borrows the rest from `table`. */
status bars_find_residuals(fold_table *residuals, const mixture *m, const roster *r,
                           const fold_table *table, const workplace *at, size_t threads);

/* Gives error bars to two forms of one mixture: `judged`, whose networks have not learnt from their
 * own folds, and `final`, which is the run's model. */
status bars_fit(model *judged, model *final, size_t folds, const fold_table *table,
                const workplace *at, size_t threads);
