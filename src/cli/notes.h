/* What ffnn_predict and ffnn_eval say on standard error about the rows that they read. */
#pragma once

#include "cli/command.h"
#include "data/dataset.h"
#include "evaluate/range_watch.h"

/* One note, as a line of its own. */
void note_say(const command *c, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints, say, "2 rows were" and `what`. A count of 0 prints nothing. */
void note_count(const command *c, size_t count, const char *thing, const char *what);

/* The rows that were skipped and the values that were replaced, in a dataset read to its end. */
void note_reading(const command *c, const dataset *d, size_t imputed);

/* The values that were replaced: categories unseen in training, and those that were imputed. */
void note_values(const command *c, size_t unknown, size_t imputed);

/* How many rows were far outside the training range, and in which inputs. */
void note_ranges(const command *c, const range_watch *w);

/* Whether a model has error bars that no held-out rows have checked. */
void note_error_bars(const command *c, const model *m);
