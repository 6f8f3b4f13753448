/* The memory that training takes. */
#pragma once

#include "train/trainer.h"

/* The most that a rank may use. */
double footprint_limit(const settings *s, const machine *m);

/* What that leaves if the process holds `need` bytes; negative if it is too little. */
double footprint_to_spare(const trainer *t, double need);

/* The most that one set of held-out rows may take of that. */
size_t footprint_for_holdout(const trainer *t);

/* Collective, the last part of trainer_plan. Chooses where the shard lies, and refuses a run that
 * --memory is too small for. */
status footprint_fit(trainer *t);

/* After trainer_plan: the most that this process will have held by the end of the run. */
status footprint_estimate(const trainer *t, double *bytes);

/* After trainer_plan: the most that this trainer alone will hold, where a process has several. */
status footprint_of_trainer(const trainer *t, double *bytes);
