/* When a job saves its run, and how it pauses. */
#include "run/job_saving.h"

#include <math.h>

#include "run/trial_files.h"

static const double CHECKPOINT_SECONDS = 60;

moment job_now(const job *j)
{
    return (moment){j->checkpoint.state.position.step, stop_process_seconds()};
}

void job_update_seconds(job *j)
{
    j->checkpoint.state.seconds[TIME_TOTAL] = j->seconds_before + stop_process_seconds();
}

double job_seconds_left(const job *j, size_t total_steps)
{
    moment now = job_now(j);
    double done = (double)now.step - (double)j->began.step;
    double to_go = fmax((double)total_steps - (double)now.step, 0);
    return done > 0 ? (now.seconds - j->began.seconds) * to_go / done : 0;
}

status job_take_folder(job *j)
{
    TRY(communicator_agree(j->ranks, STATUS_OK));
    j->began = j->saved = job_now(j);
    j->checkpoint.state.seconds[TIME_LOAD] +=
        j->began.seconds - (j->resumption.from ? 0 : j->checkpoint.state.seconds[TIME_TRIALS]);
    j->is_training = true;
    return communicator_leads(j->ranks) ? resume_clear_folder(&j->resumption) : STATUS_OK;
}

static status write_files(job *j, run_status now)
{
    job_update_seconds(j);
    TRY(outputs_save_checkpoint(&j->outputs));
    j->data.new_conversion[0] = '\0';
    trial_files_forget(&j->folder);
    return outputs_publish(&j->outputs, now);
}

status job_save(job *j, run_status now)
{
    double start = stop_process_seconds();
    TRY(communicator_agree(j->ranks,
                           communicator_leads(j->ranks) ? write_files(j, now) : STATUS_OK));
    j->saved = job_now(j);
    j->checkpoint.state.seconds[TIME_IO] += j->checkpoint.log.save_seconds =
        j->saved.seconds - start;
    return STATUS_OK;
}

/* By default, checkpoints take at most 1 part in 200 of the time. */
moment job_next_save(const job *j)
{
    const interval *every = &j->asked->settings.checkpoint_every;
    double period = every->seconds > 0
                        ? every->seconds
                        : fmax(CHECKPOINT_SECONDS, 200 * j->checkpoint.log.save_seconds);
    return (moment){next_multiple(j->saved.step, every->steps),
                    every->steps ? INFINITY : j->saved.seconds + period};
}

/* The lead's clock decides. */
status job_save_is_due(job *j, bool *is_due)
{
    moment now = job_now(j), next = job_next_save(j);
    *is_due = now.step >= next.step || now.seconds >= next.seconds;
    return communicator_broadcast(j->ranks, is_due, sizeof *is_due);
}

void job_reserve_time(job *j, double step_seconds)
{
    j->limit.reserve = 2 * step_seconds + 3 * j->checkpoint.log.save_seconds;
}

/* A first checkpoint proves that the folder takes one, times it, and is there to go back to.
 * A run that goes on as it was has one, and only brings the other files back in line with it. */
status job_open_run(job *j)
{
    const resumption *r = &j->resumption;
    bool is_current = !r->has_changes && resume_is_from(r, FILE_CHECKPOINT);
    if (r->from && communicator_leads(j->ranks))
        TRY(outputs_keep_finished_model(&j->outputs, resume_is_from(r, FILE_CHECKPOINT) ||
                                                         resume_is_from(r, FILE_PREVIOUS)));
    if (r->from) {
        json_array_append_new(j->checkpoint.log.resumes, json_integer((json_int_t)j->began.step));
        state_reopen(&j->checkpoint.state);
    }
    TRY(communicator_broadcast(j->ranks, &is_current, sizeof is_current));
    if (!is_current)
        TRY(job_save(j, RUN_RUNNING));
    else if (communicator_leads(j->ranks))
        TRY(outputs_publish(&j->outputs, RUN_RUNNING));
    job_reserve_time(j, 0);
    return communicator_agree(j->ranks, STATUS_OK); /* on whether there is time to begin */
}

/* --stop-after is ignored if an earlier job already reached that step. */
size_t job_step_to_stop_at(const job *j)
{
    const settings *s = &j->asked->settings;
    bool applies =
        settings_has(s, "stop-after") && (!j->resumption.from || s->stop_after > j->began.step);
    return applies ? s->stop_after : SIZE_MAX;
}

/* A job that got nothing done must not ask to be run again, or it could requeue for ever. */
status job_pause(job *j, size_t total_steps)
{
    j->reached_stop_after = job_now(j).step == job_step_to_stop_at(j);
    stop_reason reason = j->reached_stop_after ? STOP_NONE : j->ranks->stop;
    if (reason == STOP_DEADLINE && !j->ranks->has_progressed)
        return FAIL("the time limit leaves no time for one step and a checkpoint: give the job "
                    "more time");
    TRY(job_save(j, RUN_PAUSED));
    return FAIL_AS(STATUS_PAUSED, "Paused at step %zu of %zu, %s", job_now(j).step, total_steps,
                   reason == STOP_SIGNAL     ? "on a signal"
                   : reason == STOP_DEADLINE ? "before the time limit"
                                             : "as --stop-after asked");
}
