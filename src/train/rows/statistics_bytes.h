/* Statistics as bytes, for a later job on the same run. They keep all that a run which goes on
 * needs, and nothing that only fitting a featuriser does. */
#pragma once

#include "train/rows/statistics.h"

status statistics_pack(const statistics *s, pool *memory, byte_buffer *packed);

/* In place of statistics_gather, where the split is planned but for its bound. */
status statistics_unpack(statistics *s, const row_source *source, const byte_buffer *packed);
