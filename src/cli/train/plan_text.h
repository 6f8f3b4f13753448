/* The start-up summary: what a run is about to do, and advice on how it was launched. */
#pragma once

#include "train/run.h"

void plan_print(const run *r);

/* Tells the run's observer. */
void plan_advise(const run *r);
