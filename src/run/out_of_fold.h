/* What a run folder keeps of the predictions out of fold: all of them in out-of-fold.h5, and what
 * the report plots. */
#pragma once

#include "evaluate/predictions.h"
#include "learn/folds/results.h"
#include "run/plot_data.h"

typedef struct {
    /* Set by the caller. The rest starts zeroed. */
    const char *path;
    communicator *ranks;
    size_t rows;          /* about how many there will be */
    const json_t *scores; /* one network's, which tell the weakest targets; or NULL */

    const model *model;
    predictions *file; /* the lead's */
    plot_data plot;
    uint64_t fingerprint; /* of this rank's rows, as in plot_rows.h */
    double *records;      /* this rank's, since the ranks last met */
    size_t count, capacity;
} out_of_fold;

verdict_watcher out_of_fold_watcher(out_of_fold *o);

/* Collective. Puts the file in place, and gives the lead a new object for sample.json. */
status out_of_fold_finish(out_of_fold *o, json_t **sample);
void out_of_fold_free(out_of_fold *o);
