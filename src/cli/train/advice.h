/* Warnings and hints on a plan that will run, but perhaps not as the user meant. */
#pragma once

#include "train/run.h"

/* Tells the run's observer. The census must still be there. */
void advice_give(const run *r);
