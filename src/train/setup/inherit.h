/* The settings that a model decides, for a run that starts from it or goes on with it. */
#pragma once

#include "train/settings/settings.h"

/* Makes the settings that describe a network the model's, and refuses any that differ. */
status inherit_network(settings *s, const model *m);

/* Gives the options that choose columns the model's, so that text is converted to suit it. */
status inherit_columns(settings *s, const model *m);
