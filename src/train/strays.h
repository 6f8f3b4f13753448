/* Refusal of a stray target, which would pull a loss that finds the mean far off. */
#pragma once

#include "train/trainer.h"

/* Collective. For a trainer whose held-out rows are loaded. It reads the rows again, but only if
 * some target reaches further than the tail of its sample explains. */
status check_for_stray_targets(const trainer *t, const progress *p);
