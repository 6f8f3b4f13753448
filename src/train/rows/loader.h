/* Encoding one rank's rows: the second reading of the data. */
#pragma once

#include "train/rows/shard.h"
#include "train/rows/statistics.h"

/* Reads the shard's training rows, and the validation rows `scored`. Unless the shard is resident,
 * its rows go to its file, which has been begun. */
status loader_run(shard *s, holdout *validation, row_source *source, const statistics *v,
                  range scored, size_t threads, const progress *p);
