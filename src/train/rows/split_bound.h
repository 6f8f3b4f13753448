/* Where a split parts the validation rows from the others. */
#pragma once

#include "base/progress.h"
#include "cluster/communicator.h"
#include "train/rows/split.h"

/* Collective. Sets the split's bound from the rows, where that needs them. The bound is not stored,
 * so a run that goes on relies on this giving the same one for ever. */
status split_find_bound(split *s, row_source *source, communicator *ranks, const progress *p);
