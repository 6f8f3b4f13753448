/* From a plan to a run that is ready for its next step. */
#pragma once

#include "train/run.h"

/* Collective. Reads the validation and test files, if any: the last input that can be refused. */
status start_read_holdouts(run *r);

/* Collective. Claims the run folder, loads the shard, and sets up the weights. */
status start_training(run *r);
