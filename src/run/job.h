/* One process's work on a run: the trainer, wrapped in a run folder that it can be resumed from. */
#pragma once

#include "run/request.h"

/* Collective. Trains up to the end or the next pause, and returns the same status on every rank.
 * A pause leaves its message for the user, as a failure does. Only the lead's observer is told. */
status job_run(request *asked, communicator *ranks, observer told, bool *reached_stop_after);
