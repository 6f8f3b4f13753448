/* --transform: which values it names, and in what units. */
#pragma once

#include "train/rows/statistics.h"
#include "train/settings/settings.h"

/* Reads the option into the statistics, before they are gathered. */
status transforms_choose(statistics *v, const settings *s, const schema *found);

/* Afterwards, gives each asinh that has no unit one from the data, and brings that value's
 * statistics into line. */
status transforms_find_units(statistics *v);
