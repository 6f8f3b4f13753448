/* One process's work on a run. Every function here that returns a status is collective. */
#include "run/job.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "run/fold_job.h"
#include "run/job_saving.h"
#include "train/cache.h"
#include "train/footprint.h"

static void tell_standing(const job *j, event_kind kind)
{
    const trainer *t = &j->trainer;
    standing s = {&t->plan, t->state, &t->record, job_seconds_left(j, t->plan.schedule.total_steps),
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
    job_update_seconds(j);
    if (communicator_leads(j->ranks))
        TRY(outputs_publish(&j->outputs, RUN_DIVERGED));
    if (s->optimiser == OPTIMISER_BFGS) /* which never accepts such a point, but may begin at one */
        return FAIL("%s. Start again with %s", cause,
                    s->scale == SCALE_NONE ? "--scale standard" : "another --optimizer");
    return FAIL("%s. The last good checkpoint, of step %zu, is kept. Try --resume %s --lr %g%s",
                cause, j->saved.step, j->folder.files[FILE_CHECKPOINT], s->lr / 10,
                s->scale == SCALE_NONE ? ", or start again with --scale standard"
                : s->clip_norm == 0    ? ", or add --clip-norm 1"
                                       : "");
}

/* Nothing is saved unless it is finite and the same on every rank. */
static status ready_to_save(job *j)
{
    return explain(j, trainer_check_weights(&j->trainer));
}

static status save_if_due(job *j)
{
    bool is_due = false;
    TRY(job_save_is_due(j, &is_due));
    if (!is_due)
        return STATUS_OK;
    TRY(ready_to_save(j));
    TRY(job_save(j, RUN_RUNNING));
    return cache_keep_rows(&j->trainer); /* a run that lasts this long may be requeued */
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
    return job_take_folder(j);
}

/* Trains up to the next step at which there may be something else to do. */
static status advance(job *j)
{
    const train_state *state = &j->checkpoint.state;
    size_t step = state->position.step, recorded = state->recorded_step;
    size_t next_save = next_multiple(step, j->trainer.settings->checkpoint_every.steps);
    TRY(explain(j, trainer_advance(&j->trainer, size_min(job_step_to_stop_at(j), next_save))));
    j->ranks->has_progressed |= state->position.step > step || state->recorded_step > recorded;
    job_reserve_time(j, j->trainer.step_seconds);
    job_update_seconds(j);
    tell_standing(j, EVENT_STEPS);
    if (state->recorded_step > recorded && communicator_leads(j->ranks)) {
        TRY(outputs_add_record(&j->outputs));
        tell_standing(j, EVENT_RECORD);
    }
    return STATUS_OK;
}

static status pause_run(job *j)
{
    TRY(ready_to_save(j));
    return job_pause(j, j->trainer.plan.schedule.total_steps);
}

/* Trains until the schedule ends, patience runs out or the run is asked to pause. */
static status train(job *j)
{
    while (!trainer_is_over(&j->trainer)) {
        if (job_should_pause(j))
            return pause_run(j);
        TRY(save_if_due(j));
        TRY(advance(j));
    }
    TRY(trainer_finish(&j->trainer));
    if (!j->checkpoint.state.finished)
        return pause_run(j);
    TRY(plot_rows_trace(&j->outputs.plot, &j->trainer));
    TRY(ready_to_save(j));
    TRY(job_save(j, RUN_FINISHED));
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
    if (s->folds)
        return fold_job_work(j);
    if (j->checkpoint.state.finished && !j->resumption.has_changes &&
        j->folder.checkpoint_is_good && !s->dry_run)
        return confirm_finished(j);
    TRY(footprint_estimate(&j->trainer, &j->trainer.plan.rank_bytes));
    j->trainer.plan.rank_bytes = fmax(j->trainer.plan.rank_bytes, j->untried_bytes);
    job_tell_plan(j);
    if (s->dry_run)
        return STATUS_OK;
    TRY(load_run(j));
    TRY(ready_to_save(j));
    TRY(job_open_run(j));
    return train(j);
}

/* A conversion is left behind only if the next job can use it, and so is the cache. */
static void job_free(job *j, bool is_done)
{
    data_files_close(&j->data);
    if (j->data.new_conversion[0] && (!j->ranks->stop || j->asked->settings.dry_run))
        unlink(j->data.new_conversion);
    outputs_free(&j->outputs);
    fold_run_free(&j->folds);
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
    j.outputs = (outputs){&j.folder, &j.checkpoint, &asked->settings, .trainer = &j.trainer};
    j.folds.roster = &j.checkpoint.roster;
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
