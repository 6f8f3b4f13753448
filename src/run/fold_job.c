/* The second half of a job whose run has folds. Every function here that returns a status is
 * collective. The checkpoint's own state is never trained: it counts the trainees' steps and time.
 */
#include "run/fold_job.h"

#include <math.h>

#include "learn/provenance.h"
#include "run/job_saving.h"
#include "run/out_of_fold.h"
#include "train/cache.h"

/* Brings the run's own state, and what its files say, in line with the roster. */
static status take_stock(job *j, const mixture *m)
{
    const roster *r = &j->checkpoint.roster;
    train_state *state = &j->checkpoint.state;
    const time_kind added[] = {TIME_COMPUTE, TIME_ALLREDUCE, TIME_WAITING, TIME_VALIDATION};
    state->position.step = roster_steps(r);
    state->samples = 0;
    for (size_t k = 0; k < COUNT_OF(added); k++)
        state->seconds[added[k]] = 0;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++) {
        state->samples += t->state.samples;
        for (size_t k = 0; k < COUNT_OF(added); k++)
            state->seconds[added[k]] += t->state.seconds[added[k]];
    }
    // clang-format off
    json_replace(&j->outputs.fold_summary, json_pack("{s:I, s:o, s:I, s:n, s:n, s:n}",
        "folds", (json_int_t)r->folds,
        "members", fold_results_list_members(r, m),
        "total_steps", (json_int_t)roster_planned_steps(r),
        "epoch", "best_step", "best_epoch"));
    // clang-format on
    return communicator_leads(j->ranks) ? roster_join_histories(r, &j->checkpoint.log.history)
                                        : STATUS_OK;
}

static bool is_out_of_time(const job *j)
{
    return j->ranks->stop == STOP_DEADLINE && !j->ranks->has_progressed;
}

/* Divergence and a request to stop can end any phase, and the summary is to say so. */
static status note_ending(job *j, status s)
{
    bool has_diverged = !roster_has_hope(&j->checkpoint.roster);
    if (!s || !communicator_leads(j->ranks) ||
        (!has_diverged && s != STATUS_PAUSED && !is_out_of_time(j)))
        return s;
    char cause[STATUS_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", status_message());
    TRY(take_stock(j, NULL));
    TRY(outputs_publish(&j->outputs, has_diverged ? RUN_DIVERGED : RUN_PAUSED));
    return FAIL_AS(s, "%s", cause);
}

static status ready_to_save(job *j)
{
    TRY(fold_run_check(&j->folds));
    return take_stock(j, NULL);
}

static status save(job *j)
{
    TRY(ready_to_save(j));
    TRY(job_save(j, RUN_RUNNING));
    return j->folds.turn.trainee ? cache_keep_rows(&j->folds.turn.trainer) : STATUS_OK;
}

/* A trainee that has all the ranks shows its epochs as a run with no folds does. */
static void tell_turn(const job *j, const trainee *before, size_t recorded)
{
    const turn *u = &j->folds.turn;
    const roster *r = &j->checkpoint.roster;
    if (!u->trainee)
        return;
    size_t index = (size_t)(u->trainee - r->trainees);
    if (u->trainee != before)
        observer_say(&j->told, EVENT_NOTE, "member %zu/%zu: %s, on fold %zu", index + 1, r->count,
                     json_string_value(u->trainee->recipe), index % r->folds + 1);
    standing s = {&u->trainer.plan, u->trainer.state, &u->trainer.record,
                  job_seconds_left(j, roster_planned_steps(r)), NULL};
    observer_tell(&j->told, (event){EVENT_STEPS, .standing = &s});
    if (u->trainer.record.rate > 0 && u->trainee->state.recorded_step > recorded)
        observer_tell(&j->told, (event){EVENT_RECORD, .standing = &s});
}

static size_t count_over(const roster *r)
{
    size_t over = 0;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++)
        over += trainee_is_over(t);
    return over;
}

/* On a large table, a trainee that is over is saved at once: the next has to load its rows, and a
 * request to stop then leaves no way to save. */
static status advance(job *j)
{
    const roster *r = &j->checkpoint.roster;
    const trainee *current = j->folds.turn.trainee;
    size_t step = roster_steps(r), over = count_over(r);
    size_t recorded = r->trainees[roster_next(r)].state.recorded_step;
    moment due = job_next_save(j);
    TRY(fold_run_advance(&j->folds, size_min(due.step, job_step_to_stop_at(j)),
                         due.seconds - job_now(j).seconds));
    j->checkpoint.state.position.step = roster_steps(r);
    j->ranks->has_progressed |= roster_steps(r) > step || count_over(r) > over;
    job_reserve_time(j, j->folds.turn.trainer.step_seconds);
    tell_turn(j, current, recorded);
    bool is_due = false;
    TRY(job_save_is_due(j, &is_due));
    if (count_over(r) > over && j->folds.is_small)
        observer_say(&j->told, EVENT_NOTE, "trained   %zu of %zu networks", count_over(r),
                     r->count);
    if (is_due || count_over(r) == r->count || (count_over(r) > over && !j->folds.is_small))
        TRY(save(j));
    return communicator_agree(j->ranks, STATUS_OK);
}

static status publish(job *j, fold_results *made, uint64_t fingerprint, json_t *sample)
{
    json_t *summary = j->outputs.fold_summary;
    size_t weights = 0;
    for (size_t i = 0; i < made->model.member_count; i++)
        weights += network_all_weights(&made->model.members[i].network);
    json_int_t rows = json_integer_value(json_object_get(made->validation, "rows"));
    json_t *results =
        json_pack("{s:O, s:O?, s:I, s:I, s:o}", "validation", made->validation, "test", made->test,
                  "weights", (json_int_t)weights, "validation_rows", rows, "validation_fingerprint",
                  plot_rows_fingerprint(fingerprint));
    json_object_update(summary, results);
    json_decref(results);
    const run_log *log = &j->checkpoint.log;
    TRY(provenance_note_folds(made, &j->trainer, log->settings, log->init_from));
    TRY(model_save(&made->model, NULL, j->folder.files[FILE_MODEL]));
    TRY(outputs_write_sample(&j->outputs, json_incref(sample)));
    job_update_seconds(j);
    TRY(outputs_publish(&j->outputs, RUN_FINISHED));
    standing s = {.state = &j->checkpoint.state, .model_file = j->folder.files[FILE_MODEL]};
    observer_tell(&j->told, (event){EVENT_FOLDS_FINISHED, .standing = &s, .summary = summary});
    return STATUS_OK;
}

static status make_results(job *j, fold_results *made, out_of_fold *o, json_t **sample)
{
    const verdict_watcher watcher = out_of_fold_watcher(o);
    TRY(fold_results_make(made, &j->folds, data_files_problem(&j->data).test, &watcher));
    TRY(out_of_fold_finish(o, sample));
    TRY(take_stock(j, &made->mixture));
    return communicator_leads(j->ranks) ? publish(j, made, o->fingerprint, *sample) : STATUS_OK;
}

/* The results follow from the checkpoint, so a job that is stopped while making them leaves them to
 * the next. It fails instead if all its time went on them, as the next job's would too. */
static status finish(job *j)
{
    const split *parts = &j->folds.split;
    fold_results made = {0};
    out_of_fold o = {j->folder.files[FILE_OUT_OF_FOLD], j->ranks,
                     .rows = (size_t)(parts->share * (double)(parts->folds * j->folds.rows->rows)),
                     .scores = state_validation_metrics(&j->checkpoint.roster.trainees[0].state)};
    json_t *sample = NULL;
    status s = make_results(j, &made, &o, &sample);
    json_decref(sample);
    out_of_fold_free(&o);
    fold_results_free(&made);
    if (s && is_out_of_time(j))
        return FAIL("the time limit leaves no time to make the model from its finished networks: "
                    "give the job more time");
    return s == STATUS_PAUSED ? FAIL_AS(s, "Paused while making the model from its networks") : s;
}

static status train(job *j)
{
    const roster *r = &j->checkpoint.roster;
    while (roster_next(r) < r->count) {
        if (job_should_pause(j)) {
            TRY(ready_to_save(j));
            return job_pause(j, roster_planned_steps(r));
        }
        TRY(advance(j));
    }
    return finish(j);
}

static status find_if_finished(job *j, bool *is_finished)
{
    const roster *r = &j->checkpoint.roster;
    *is_finished = communicator_leads(j->ranks) && roster_next(r) == r->count &&
                   !j->resumption.has_changes && j->folder.checkpoint_is_good &&
                   !j->asked->settings.dry_run && outputs_show_finished(&j->outputs) &&
                   file_exists(j->folder.files[FILE_OUT_OF_FOLD]);
    return communicator_broadcast(j->ranks, is_finished, sizeof *is_finished);
}

status fold_job_work(job *j)
{
    model *planned = &j->checkpoint.state.model;
    bool is_finished = false;
    TRY(find_if_finished(j, &is_finished));
    if (is_finished) {
        observer_say(&j->told, EVENT_NOTE, "The run in %s has already finished; its model is %s.",
                     j->folder.path, j->folder.files[FILE_MODEL]);
        return STATUS_OK;
    }
    j->trainer.plan.rank_bytes = fmax(j->trainer.plan.rank_bytes, j->untried_bytes);
    job_tell_plan(j);
    if (j->asked->settings.dry_run)
        return STATUS_OK;
    if (communicator_leads(j->ranks))
        TRY(folder_claim(&j->folder));
    if (!planned->parameters)
        TRY(parameters_allocate(&planned->network, &planned->memory, &planned->parameters));
    TRY(fold_run_start(&j->folds, &j->trainer));
    j->trainer.problem.test = NULL;
    TRY(data_files_rewind(&j->data, &j->asked->settings, &j->checkpoint.state));
    TRY(take_stock(j, NULL));
    TRY(job_take_folder(j));
    TRY(job_open_run(j));
    return note_ending(j, train(j));
}
