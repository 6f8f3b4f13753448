/* The start-up summary: what a run is about to do. */
#pragma once

#include "run/events.h"

void plan_print(const briefing *b);
