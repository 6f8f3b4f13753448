/* A run's training data as a dataset that every rank can read in place. */
#pragma once

#include "train/run.h"

/* Collective. Text is converted by the lead, once, into the run folder. */
status source_open(run *r);
