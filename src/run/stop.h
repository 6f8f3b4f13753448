/* Why this process should stop early: a signal, or the end of its time. */
#pragma once

#include "cluster/communicator.h"

/* Call first thing in `main`: until then SIGUSR1 kills. The time limit counts from this call. */
void stop_listen(void);
double stop_process_seconds(void);

/* Zeroed, there is no limit. Times are in seconds of the process. */
typedef struct {
    bool applies;
    double deadline;
    double reserve; /* stop this much earlier, to have time for a step and a checkpoint */
} time_limit;

/* `seconds` if it is positive, or else the end of the Slurm job, if any. */
time_limit stop_plan_limit(double seconds);

/* Asks to stop on a signal, or when the limit is near. */
stop_source stop_source_of(time_limit *limit);

typedef struct {
    char text[128];
} job_name;

/* Slurm's number for this job, and its cluster, as a line of text. Empty outside Slurm. */
job_name stop_job_name(void);

/* Whether Slurm has started this job before. */
bool stop_job_was_requeued(void);
