/* When a job saves its run, and how it pauses. Every function here that returns a status is
 * collective. The run's state must be fit to be stored. */
#pragma once

#include "run/job_plan.h"

moment job_now(const job *j);
void job_update_seconds(job *j);

double job_seconds_left(const job *j, size_t total_steps);

/* Once the data is loaded, and the run is sure to start. */
status job_take_folder(job *j);

/* Makes the folder's files those of the run as it stands. */
status job_open_run(job *j);

status job_save(job *j, run_status now);

/* When the next checkpoint is due, by steps and by this process's clock. */
moment job_next_save(const job *j);
status job_save_is_due(job *j, bool *is_due);

/* Has the time limit allow for a step of this length, and a checkpoint. */
void job_reserve_time(job *j, double step_seconds);

size_t job_step_to_stop_at(const job *j);

static inline bool job_should_pause(const job *j)
{
    return j->ranks->stop || job_now(j).step == job_step_to_stop_at(j);
}

/* Saves the run, and returns STATUS_PAUSED if that worked. */
status job_pause(job *j, size_t total_steps);
