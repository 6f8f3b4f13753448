/* The end of a run with folds: one model, and how well it does. */
#pragma once

#include "learn/folds/fold_run.h"
#include "learn/folds/jury.h"

/* Sees the prediction out of fold for each row. The ranks take blocks of rows in turn. */
typedef struct {
    status (*start)(void *context, const model *judged);
    verdict_taker taker;                /* for this rank's rows */
    status (*end_round)(void *context); /* collective, once each rank has had a block */
} verdict_watcher;

/* Zeroed, they are empty. */
typedef struct {
    mixture mixture;
    model model;
    model judged;              /* the same before any network learnt from its own fold */
    json_t *validation, *test; /* from metrics_to_json, or NULL */
} fold_results;

/* Collective, once every trainee is over. `test` and `watcher` may be NULL. A request to stop ends
 * it with STATUS_PAUSED. */
status fold_results_make(fold_results *made, fold_run *f, row_source *test,
                         const verdict_watcher *watcher);

/* A new array with a flat object for each trainee. `m` is NULL until there are results. */
json_t *fold_results_list_members(const roster *r, const mixture *m);
void fold_results_free(fold_results *made);
