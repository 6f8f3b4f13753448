/* A trainer's cache files, one for each rank: whether they are its own, and making them. They let
 * rows be streamed, and let the next job on a run start without reading the data. */
#pragma once

#include "train/trainer.h"

/* Collective, once the split is planned. Takes the statistics from the files, if the run goes on
 * and every rank has its own. */
status cache_recall_statistics(trainer *t, bool *is_recalled);

/* Fills the allocated shard, and the rank's part of the rows that validate: from the file if that
 * has them, and otherwise from the source. */
status cache_load_rows(trainer *t, const progress *p);

/* Collective. Writes the file of a large shard that is in memory, if it has none. A file that
 * cannot be written is no failure, and is not tried again. */
status cache_keep_rows(trainer *t);
