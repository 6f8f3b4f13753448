/* What the user leaves unset: the presets, and rules on the data's size and kind.
 * docs/defaults.md gives the rules, and the reasons for them. */
#pragma once

#include "train/census.h"
#include "train/settings.h"

/* What must be known before the data is read: the preset's fixed values, and the split. */
status defaults_before_census(settings *s, size_t rows);

/* Everything else, once the task is known. */
status defaults_after_census(settings *s, const columns *inputs, const census *v);
