/* The results of earlier trials, which spare a job that was stopped from running them again. */
#pragma once

#include "learn/trials/round.h"
#include "learn/trials/trials.h"

/* Collective. Takes what results the log's memo has, runs the other trials, and adds theirs to it.
 * Returns STATUS_PAUSED if a request to stop left some undone. */
status memo_run_round(trial_log *log, const trial_round *r, trial *trials, size_t count);
