/* Finds how each field of text writes numbers and dates, from some of its cells. */
#pragma once

#include "formats/table/table.h"

/* `comma` counts the cells that are numbers only with a decimal comma, less those that are numbers
 * only with a point. `day_first` does the same for the two orders of a date. */
typedef struct {
    long comma, day_first;
} votes;

/* Takes trimmed text. */
void votes_add(votes *v, span text);

/* Sets each field's notation, and the style that the table records. */
status notations_settle(table *t, const data_options *options, const votes *by_column,
                        char delimiter);
