/* What the user asked for: the command line, then --config, and what a bare command means. */
#pragma once

#include "train/run.h"

/* Collective. Completes the typed settings, and makes their paths absolute. */
status request_read(run *r, const names *operands);
