/* All the ranks that a launcher started. With no launcher, MPI is never started. */
#pragma once

#include "cluster/communicator.h"

/* Refuses a launch that would make separate one-rank jobs. `*world` is usable even then. */
status world_start(communicator *world);

/* Collective. Call after the lead has printed all it has to, as one rank's exit ends the job. */
void world_stop(void);
