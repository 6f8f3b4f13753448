/* From a request to a whole plan: the data counted, every setting settled, the model shaped.
 * Nothing large is allocated, and no result in the run folder is touched. */
#pragma once

#include "train/run.h"

/* Collective. */
status plan_run(run *r, const names *operands);
