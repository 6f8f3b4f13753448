/* The dataset that a run makes from its text, once, in its folder. */
#pragma once

#include "run/data_files.h"

/* Collective. Finds or makes it. Leaves `path` empty if the files can be read as they are. */
status run_conversion_settle(data_files *d, const request *asked, const resumption *place,
                             checkpoint *c, const progress *p, char path[PATH_MAX]);

/* How a run's files are read. It borrows from the settings. */
data_options run_reading(const settings *s, const train_state *state);

/* Changes whenever one of the files does, or the way that they are read. It reads none. */
uint64_t run_stamp_files(const names *paths, const settings *s);
