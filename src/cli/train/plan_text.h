/* The start-up summary: what a run is about to do. */
#pragma once

#include "train/run.h"

void plan_print(const run *r);
