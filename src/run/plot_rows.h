/* What the report needs of one trainer's rows, which it gives to plot_data.h. */
#pragma once

#include "train/trainer.h"

/* Zeroed, it is empty. */
typedef struct {
    /* On the lead, the rows that a regression's plots show: validation rows, or training rows if
     * there are none. They are kept so that the lead can plot each checkpoint's model by itself. */
    pool memory;
    float *entries;
    size_t count;

    json_t *curves;       /* on the lead, sample.json for another task's finished model */
    uint64_t fingerprint; /* of the validation rows' numbers, targets and weights */
} plot_rows;

/* Collective, once the trainer has loaded its rows. */
status plot_rows_take(plot_rows *p, const trainer *t);

/* Collective, once it has finished. Traces the curves on the validation rows, or else the test
 * rows, unless a request to stop cuts that short. */
status plot_rows_trace(plot_rows *p, trainer *t);

/* Whether a finished run has anything to plot. */
bool plot_rows_apply(const trainer *t);

/* On the lead: a new object for sample.json, or NULL if there is none yet. */
status plot_rows_describe(const plot_rows *p, const trainer *t, json_t **object);

/* A new string, which runs share if their validation metrics can be compared, or NULL. */
json_t *plot_rows_fingerprint(uint64_t fingerprint);
void plot_rows_free(plot_rows *p);
