/* Whether a run starts or goes on, and from which checkpoint. docs/resuming.md is the contract. */
#pragma once

#include "train/run.h"

/* Collective. Names the run folder. If there is a checkpoint to go on from, loads it, checks the
 * settings against it, and fills in those that were left unset. */
status resume_find(run *r);

/* The refusal for something that differs from the stored run, which the message so far names. */
status resume_refuse_difference(const run *r);
