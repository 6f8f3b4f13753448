/* One process's work on a run. Every function here that returns a status is collective. */
#include "run/job.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "run/job_plan.h"
#include "run/trial_files.h"
#include "train/cache.h"
#include "train/footprint.h"

static const double CHECKPOINT_SECONDS = 60;

static moment job_now(const job *j)
{
    return (moment){j->checkpoint.state.position.step, stop_process_seconds()};
}

static void update_total_seconds(job *j)
{
    j->checkpoint.state.seconds[TIME_TOTAL] = j->seconds_before + stop_process_seconds();
}

static void tell_standing(const job *j, event_kind kind)
{
    const trainer *t = &j->trainer;
    moment now = job_now(j);
    double done = (double)(now.step - j->began.step);
    double to_go = fmax((double)t->plan.schedule.total_steps - (double)now.step, 0);
    standing s = {&t->plan, t->state, &t->record,
                  done > 0 ? (now.seconds - j->began.seconds) * to_go / done : 0,
                  j->folder.files[FILE_MODEL]};
    observer_tell(&j->told, (event){kind, .standing = &s});
}

/* Adds to the trainer's failure what the user can do about it. */
static status explain(job *j, status failure)
{
    const settings *s = j->trainer.settings;
    if (!j->trainer.has_diverged)
        return failure;
    char cause[STATUS_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", status_message());
    update_total_seconds(j);
    if (communicator_leads(j->ranks))
        TRY(outputs_publish(&j->outputs, RUN_DIVERGED));
    return FAIL("%s. The last good checkpoint, of step %zu, is kept. Try --resume %s --lr %g%s",
                cause, j->saved.step, j->folder.files[FILE_CHECKPOINT], s->lr / 10,
                s->scale == SCALE_NONE ? ", or start again with --scale standard"
                : s->clip_norm == 0    ? ", or add --clip-norm 1"
                                       : "");
}

static status write_files(job *j, run_status now)
{
    update_total_seconds(j);
    TRY(outputs_save_checkpoint(&j->outputs));
    j->data.new_conversion[0] = '\0';
    trial_files_forget(&j->folder);
    return outputs_publish(&j->outputs, now);
}

/* Nothing is saved unless it is finite and the same on every rank. */
static status save(job *j, run_status now)
{
    double start = stop_process_seconds();
    TRY(explain(j, trainer_check_weights(&j->trainer)));
    TRY(communicator_agree(j->ranks,
                           communicator_leads(j->ranks) ? write_files(j, now) : STATUS_OK));
    j->saved = job_now(j);
    j->checkpoint.state.seconds[TIME_IO] += j->checkpoint.log.save_seconds =
        j->saved.seconds - start;
    return STATUS_OK;
}

/* The lead's clock decides. By default, checkpoints take at most 1 part in 200 of the time. */
static status save_if_due(job *j)
{
    const interval *every = &j->trainer.settings->checkpoint_every;
    double period = every->seconds > 0
                        ? every->seconds
                        : fmax(CHECKPOINT_SECONDS, 200 * j->checkpoint.log.save_seconds);
    moment now = job_now(j);
    bool due = every->steps ? now.step >= next_multiple(j->saved.step, every->steps)
                            : now.seconds - j->saved.seconds >= period;
    TRY(communicator_broadcast(j->ranks, &due, sizeof due));
    if (!due)
        return STATUS_OK;
    TRY(save(j, RUN_RUNNING));
    return cache_keep_rows(&j->trainer); /* a run that lasts this long may be requeued */
}

static void reserve_time(job *j)
{
    j->limit.reserve = 2 * j->trainer.step_seconds + 3 * j->checkpoint.log.save_seconds;
}

static status load_run(job *j)
{
    bool leads = communicator_leads(j->ranks);
    if (leads)
        TRY(folder_claim(&j->folder));
    TRY(trainer_load(&j->trainer));
    data_files_close(&j->data);
    TRY(plot_rows_take(&j->outputs.plot, &j->trainer));
    if (leads && !j->resumption.from)
        TRY(history_start(&j->checkpoint.log.history, &j->trainer));
    TRY(communicator_agree(j->ranks, STATUS_OK));
    j->began = j->saved = job_now(j);
    j->checkpoint.state.seconds[TIME_LOAD] +=
        j->began.seconds - (j->resumption.from ? 0 : j->checkpoint.state.seconds[TIME_TRIALS]);
    j->is_training = true;
    return leads ? resume_clear_folder(&j->resumption) : STATUS_OK;
}

/* A first checkpoint proves that the folder takes one, times it, and is there to go back to.
 * A run that goes on as it was has one, and only brings the other files back in line with it. */
static status open_run(job *j)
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
        TRY(save(j, RUN_RUNNING));
    else if (communicator_leads(j->ranks))
        TRY(outputs_publish(&j->outputs, RUN_RUNNING));
    reserve_time(j);
    return communicator_agree(j->ranks, STATUS_OK); /* on whether there is time to begin */
}

/* A resumed run that has already reached --stop-after goes on. */
static size_t step_to_stop_at(const job *j)
{
    const settings *s = j->trainer.settings;
    bool applies =
        settings_has(s, "stop-after") && (!j->resumption.from || s->stop_after > j->began.step);
    return applies ? s->stop_after : SIZE_MAX;
}

/* Trains up to the next step at which there may be something else to do. */
static status advance(job *j)
{
    const train_state *state = &j->checkpoint.state;
    size_t step = state->position.step, recorded = state->recorded_step;
    size_t next_save = next_multiple(step, j->trainer.settings->checkpoint_every.steps);
    TRY(explain(j, trainer_advance(&j->trainer, size_min(step_to_stop_at(j), next_save))));
    j->ranks->has_progressed |= state->position.step > step || state->recorded_step > recorded;
    reserve_time(j);
    update_total_seconds(j);
    tell_standing(j, EVENT_STEPS);
    if (state->recorded_step > recorded && communicator_leads(j->ranks)) {
        TRY(outputs_add_record(&j->outputs));
        tell_standing(j, EVENT_RECORD);
    }
    return STATUS_OK;
}

/* A job that got nothing done must not ask to be run again, or it could requeue for ever. */
static status pause_run(job *j)
{
    j->reached_stop_after = job_now(j).step == step_to_stop_at(j);
    stop_reason reason = j->reached_stop_after ? STOP_NONE : j->ranks->stop;
    if (reason == STOP_DEADLINE && !j->ranks->has_progressed)
        return FAIL("the time limit leaves no time for one step and a checkpoint: give the job "
                    "more time");
    TRY(save(j, RUN_PAUSED));
    return FAIL_AS(STATUS_PAUSED, "Paused at step %zu of %zu, %s", job_now(j).step,
                   j->trainer.plan.schedule.total_steps,
                   reason == STOP_SIGNAL     ? "on a signal"
                   : reason == STOP_DEADLINE ? "before the time limit"
                                             : "as --stop-after asked");
}

/* Trains until the schedule ends, patience runs out or the run is asked to pause. */
static status train(job *j)
{
    while (!trainer_is_over(&j->trainer)) {
        if (j->ranks->stop || job_now(j).step == step_to_stop_at(j))
            return pause_run(j);
        TRY(save_if_due(j));
        TRY(advance(j));
    }
    TRY(trainer_finish(&j->trainer));
    if (!j->checkpoint.state.finished)
        return pause_run(j);
    TRY(plot_rows_trace(&j->outputs.plot, &j->trainer));
    TRY(save(j, RUN_FINISHED));
    tell_standing(j, EVENT_FINISHED);
    return STATUS_OK;
}

/* A kill may have come between the last checkpoint and the files that follow from it. */
static status confirm_finished(job *j)
{
    const folder *f = &j->folder;
    size_t step = job_now(j).step;
    bool leads = communicator_leads(j->ranks),
         is_whole = leads && outputs_show_finished(&j->outputs);
    TRY(communicator_broadcast(j->ranks, &is_whole, sizeof is_whole));
    if (!is_whole) {
        TRY(load_run(j));
        TRY(state_calibrate(&j->checkpoint.state));
        TRY(plot_rows_trace(&j->outputs.plot, &j->trainer));
    }
    if (!is_whole && leads)
        TRY(outputs_publish(&j->outputs, RUN_FINISHED));
    observer_say(&j->told, EVENT_NOTE,
                 "The run in %s has already finished, at step %zu; its model is %s. To "
                 "train on, use --resume %s with more %s.",
                 f->path, step, f->files[FILE_MODEL], f->files[FILE_CHECKPOINT],
                 step < j->trainer.plan.schedule.total_steps ? "--patience" : "--epochs");
    return STATUS_OK;
}

static status work(job *j)
{
    const settings *s = &j->asked->settings;
    TRY(job_plan(j));
    if (j->checkpoint.state.finished && !j->resumption.has_changes &&
        j->folder.checkpoint_is_good && !s->dry_run)
        return confirm_finished(j);
    TRY(footprint_estimate(&j->trainer, &j->trainer.plan.rank_bytes));
    j->trainer.plan.rank_bytes = fmax(j->trainer.plan.rank_bytes, j->untried_bytes);
    job_tell_plan(j);
    if (s->dry_run)
        return STATUS_OK;
    TRY(load_run(j));
    TRY(open_run(j));
    return train(j);
}

/* A conversion is left behind only if the next job can use it, and so is the cache. */
static void job_free(job *j, bool is_done)
{
    data_files_close(&j->data);
    if (j->data.new_conversion[0] && (!j->ranks->stop || j->asked->settings.dry_run))
        unlink(j->data.new_conversion);
    outputs_free(&j->outputs);
    trainer_free(&j->trainer);
    if (is_done && !j->asked->settings.dry_run)
        row_file_clear(j->folder.cache, 0);
    folder_release(&j->folder);
    machine_leave(&j->trainer.at.machine);
    checkpoint_free(&j->checkpoint);
    pool_free(&j->resumption.memory);
}

status job_run(request *asked, communicator *ranks, observer told, bool *reached_stop_after)
{
    job j = {asked, ranks, .told = communicator_leads(ranks) ? told : (observer){0}};
    const progress shown = {job_show_work, &j};
    j.resumption = (resumption){&asked->settings, &j.folder, ranks, .told = &j.told};
    j.trainer = (trainer){.at = {ranks, .progress = &shown},
                          .settings = &asked->settings,
                          .state = &j.checkpoint.state};
    j.outputs = (outputs){&j.folder, &j.checkpoint, .trainer = &j.trainer};
    ranks->stop_source = stop_source_of(&j.limit);
    status s = communicator_finish(ranks, work(&j));
    if (s == STATUS_PAUSED)
        status_set_message("%s. Run the same command%s to go on.", status_message(),
                           j.is_training && asked->settings.fresh ? " without --fresh" : "");
    *reached_stop_after = s == STATUS_PAUSED && j.reached_stop_after;
    ranks->stop_source = (stop_source){0};
    job_free(&j, s == STATUS_OK);
    return s;
}
