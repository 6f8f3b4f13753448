/* A few hundred of a regression's rows, for a plot of predicted against actual: validation rows, or
 * training rows if there are none. They are chosen by number, so any ranks choose the same. */
#pragma once

#include "train/trainer.h"

/* Zeroed, it is empty, as it stays for another task and on every rank but the lead. */
typedef struct {
    pool memory;
    float *entries;
    size_t count;
} plot_rows;

/* Collective, once the trainer has loaded its rows. */
status plot_rows_take(plot_rows *p, const trainer *t);

/* A new object with the rows' targets, and what the best model makes of them. */
status plot_rows_predict(const plot_rows *p, const trainer *t, json_t **object);
