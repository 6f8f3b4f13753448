/* One rank's part of the first reading: what its segments hold, before the ranks merge that. */
#pragma once

#include "train/rows/statistics.h"

/* Adds the rows of `segments` to `s`, whose arrays are allocated. Each segment's moments go to its
 * own part of `segment_moments`. The number of threads changes no bit. */
status segments_read(statistics *s, double *segment_moments, row_source *source, range segments,
                     size_t threads, const progress *p);
