/* The memory that training takes. */
#pragma once

#include "train/trainer.h"

/* What is left of the memory that a rank may use, if the process holds `need` bytes. It is negative
 * if they do not fit. */
double footprint_to_spare(const trainer *t, double need);

/* The most memory that one set of held-out rows may take, before it goes to a file. */
size_t footprint_for_holdout(const trainer *t);

/* Collective, the last part of trainer_plan. Chooses where the shard lies, and refuses a run that
 * --memory is too small for. */
status footprint_fit(trainer *t);

/* After trainer_plan: the most that this process will have held by the end of the run. */
status footprint_estimate(const trainer *t, double *bytes);

/* After trainer_plan: the most that this trainer alone will hold, where a process has several. */
status footprint_of_trainer(const trainer *t, double *bytes);
