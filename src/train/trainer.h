/* A training run from its start to its end or its next pause. */
#pragma once

#include "train/run.h"

/* Collective. A pause leaves its message for the user, as a failure does. */
status trainer_run(run *r, const names *operands);
