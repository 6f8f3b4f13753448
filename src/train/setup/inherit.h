/* The settings that a model decides, for a run that starts from it or goes on with it. */
#pragma once

#include "train/settings/settings.h"

/* Makes the settings that describe a network the model's, and refuses any that differ. */
status inherit_network(settings *s, const model *m);

/* Gives the options that choose columns the model's, so that text is converted to suit it. */
status inherit_columns(settings *s, const model *m);

/* Notes in a model the settings that a run which starts from it should keep. */
status inherit_record(model *m, const settings *s);

/* Gives those that are unset the model's values, but for the share of validation rows. */
status inherit_recorded(settings *s, const model *m);

/* The same for that share, unless it suits only a far larger table than these `rows`. */
status inherit_validation(settings *s, const model *m, size_t rows);
