/* The parts of AdamW's method, for others that leave some parameters to it. */
#pragma once

#include "train/optim/optimiser.h"

bool adamw_keeps(const settings *s, kept_array array);
void adamw_set_rule(update_rule *r, const settings *s, size_t step);
