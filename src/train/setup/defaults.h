/* What the user leaves unset: the presets, and rules on the data's size and kind.
 * docs/defaults.md gives the rules, and the reasons for them. */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

/* What the rules know of a run, besides its settings and the statistics of its rows. */
typedef struct {
    const row_source *rows;
    bool has_validation_source;
    bool starts_from_model;
} situation;

/* What must be known before the data is read: the preset's fixed values, and the split. */
status defaults_before_reading(settings *s, const situation *run);

/* Everything else, once the task is known. */
status defaults_from_statistics(settings *s, const situation *run, const statistics *v);
