/* The memory that training takes. */
#pragma once

#include "train/trainer.h"

/* After trainer_plan: the most that this process will have held by the end of the run. */
status footprint_estimate(const trainer *t, double *bytes);

/* After trainer_plan: the most that this trainer alone will hold, where a process has several. */
status footprint_of_trainer(const trainer *t, double *bytes);
