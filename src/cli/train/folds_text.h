/* A run with folds, for people. */
#pragma once

#include "run/events.h"

void folds_print_plan(const briefing *b);

/* `summary` has the members, as summary.json does. */
void folds_print_shares(const json_t *summary);
