/* Choosing --split from the rows. */
#pragma once

#include "train/rows/glimpse.h"
#include "train/settings/settings.h"

/* Whether --split is unset, and some of the rows may be held out. Ask before the defaults. */
bool split_is_open(const settings *s, bool has_validation_source);

/* Sets --split. `column` may be NULL. `reason` is a constant, which follows "since". */
status split_settle(settings *s, split_kind kind, const char *column, const char *reason);

/* Sets --split to the latest rows, if a column holds dates and the rows follow them. Numbers count
 * as dates by their name and size. */
status split_consider_dates(settings *s, const char *name, series values, bool is_date);

/* Collective. Sets --split by the rows' keys, their dates, or how they repeat. */
status split_choose(settings *s, row_source *source, communicator *ranks);
