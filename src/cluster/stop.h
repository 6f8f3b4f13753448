/* Why this process should stop early: a signal, or the end of its time. */
#pragma once

#include <stdbool.h>

typedef enum { STOP_NONE, STOP_DEADLINE, STOP_SIGNAL } stop_reason;

/* Call first thing in `main`: until then SIGUSR1 kills. The time limit counts from this call. */
void stop_listen(void);
double stop_process_seconds(void);

/* Sets the time limit: `seconds` if it is positive, or else the end of the Slurm job, if any. */
void stop_set_limit(double seconds);

/* Asks to stop this much earlier, to have time for a step and a checkpoint. */
void stop_set_reserve(double seconds);

stop_reason stop_requested(void);

/* Slurm's number for this job, or 0. */
long stop_job_number(void);

/* Whether Slurm has started this job before. */
bool stop_job_was_requeued(void);
