/* The training loop. Every function here is collective. */
#include "train/trainer.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "cluster/cluster.h"
#include "train/calibrate.h"
#include "train/outputs.h"
#include "train/plan.h"
#include "train/start.h"
#include "train/validate.h"

/* Steps run this long between two looks at the clock and the progress bar. */
static const double SLICE_SECONDS = 0.1;
static const double CHECKPOINT_SECONDS = 60;

static size_t next_multiple(size_t step, size_t period)
{
    return period ? (step / period + 1) * period : SIZE_MAX;
}

static size_t next_record(const run *r, size_t after)
{
    size_t period =
        r->settings.validate_every ? r->settings.validate_every : r->stepper.batches.steps;
    return size_min(next_multiple(after, period), r->stepper.schedule.total_steps);
}

static bool record_is_due(const run *r)
{
    return run_step(r) > r->now.state.recorded_step &&
           run_step(r) >= next_record(r, run_step(r) - 1);
}

static bool is_over(const run *r)
{
    const run_state *state = &r->now.state;
    size_t patience = r->settings.patience * r->stepper.batches.steps;
    return !record_is_due(r) && (run_step(r) >= r->stepper.schedule.total_steps ||
                                 (patience && state->recorded_step - state->best_step >= patience));
}

/* A resumed run that has already reached --stop-after goes on. */
static size_t step_to_stop_at(const run *r)
{
    bool applies = settings_has(&r->settings, "stop-after") &&
                   (!r->resumed || r->settings.stop_after > r->first_step);
    return applies ? r->settings.stop_after : SIZE_MAX;
}

static status diverge(run *r, const char *what)
{
    size_t step = run_step(r);
    r->now.state.seconds[TIME_TOTAL] = run_seconds(r);
    if (cluster_leads())
        TRY(outputs_publish(r, "diverged"));
    return FAIL("training diverged at step %zu (epoch %zu): %s. The last good checkpoint, of step "
                "%zu, is kept. Try --resume %s --lr %g%s",
                step + 1, step / r->stepper.batches.steps + 1, what, r->saved_step,
                r->folder.files[FILE_CHECKPOINT], r->settings.lr / 10,
                r->settings.scale == SCALE_NONE ? ", or start again with --scale standard"
                : r->settings.clip_norm == 0    ? ", or add --clip-norm 1"
                                                : "");
}

static bool all_finite(const float *values, size_t count)
{
    int broken = 0;
    for (size_t i = 0; i < count; i++)
        broken |= !isfinite(values[i]);
    return !broken;
}

/* Nothing is saved unless it is finite and the same on every rank. */
static status check_weights(run *r)
{
    const weights *w = &r->stepper.optimiser.weights;
    size_t count = r->now.model.network.parameter_count;
    double hash = (double)(hash_words(0, w->parameters, count / 2) >> 11);
    double extremes[] = {hash, -hash,
                         !all_finite(w->parameters, count) || !all_finite(w->first, count) ||
                             !all_finite(w->second, count)};
    TRY(cluster_greatest(extremes, COUNT_OF(extremes)));
    if (extremes[2] != 0)
        return diverge(r, "the weights are no longer finite");
    if (extremes[0] != -extremes[1])
        return FAIL(
            "the ranks' weights are no longer identical at step %zu, which points to faulty "
            "hardware or mixed builds. The checkpoint of step %zu is kept",
            run_step(r), r->saved_step);
    return STATUS_OK;
}

static status save(run *r, const char *status_name)
{
    double start = clock_seconds();
    TRY(check_weights(r));
    TRY(cluster_agree(cluster_leads() ? outputs_save(r, status_name) : STATUS_OK));
    r->saved_at = clock_seconds();
    r->saved_step = run_step(r);
    r->now.state.seconds[TIME_IO] += r->now.state.save_seconds = r->saved_at - start;
    return STATUS_OK;
}

/* The lead's clock decides. By default, checkpoints take at most 1 part in 200 of the time. */
static status save_if_due(run *r)
{
    const interval *every = &r->settings.checkpoint_every;
    double period = every->seconds > 0 ? every->seconds
                                       : fmax(CHECKPOINT_SECONDS, 200 * r->now.state.save_seconds);
    bool due = every->steps ? run_step(r) >= next_multiple(r->saved_step, every->steps)
                            : clock_seconds() - r->saved_at >= period;
    TRY(cluster_broadcast(&due, sizeof due));
    return due ? save(r, "running") : STATUS_OK;
}

/* The last rank to reach an Allreduce does not wait, so its time there is the exchange itself. */
static status account_for_steps(run *r, size_t steps, double seconds)
{
    double *spent = r->now.state.seconds, *each = r->stepper.exchange_seconds, in_mpi = 0, pure = 0;
    for (size_t i = 0; i < steps; i++)
        in_mpi += each[i];
    TRY(cluster_least(each, steps));
    for (size_t i = 0; i < steps; i++)
        pure += each[i];
    spent[TIME_COMPUTE] += seconds - in_mpi;
    spent[TIME_ALLREDUCE] += pure;
    spent[TIME_WAITING] += in_mpi - pure;
    if (steps)
        stop_set_reserve(2 * seconds / (double)steps + 3 * r->now.state.save_seconds);
    return STATUS_OK;
}

/* Trains up to the next step at which there is something else to do. */
static status advance(run *r)
{
    position *at = &r->now.state.position;
    const position before = *at;
    size_t end = size_min(size_min(next_record(r, at->step), step_to_stop_at(r)),
                          next_multiple(at->step, r->settings.checkpoint_every.steps));
    TRY(cluster_agree(STATUS_OK));
    double start = clock_seconds();
    bool finite = stepper_run(&r->stepper, at, end, start + SLICE_SECONDS);
    r->now.state.samples += at->rows - before.rows;
    TRY(account_for_steps(r, at->step - before.step, clock_seconds() - start));
    if (!finite)
        return diverge(r, "the loss is no longer a finite number");
    run_tell(r, EVENT_PROGRESS, NULL);
    return STATUS_OK;
}

/* A job that got nothing done must not ask to be run again, or it could requeue for ever. */
static status pause_run(run *r, bool worked)
{
    stop_reason reason = cluster_stop_reason();
    if (reason == STOP_DEADLINE && !worked)
        return FAIL("the time limit leaves no time for one step and a checkpoint: give the job "
                    "more time");
    TRY(save(r, "paused"));
    return FAIL_AS(STATUS_PAUSED, "Paused at step %zu of %zu, %s. Run the same command%s to go on.",
                   run_step(r), r->stepper.schedule.total_steps,
                   reason == STOP_SIGNAL     ? "on a signal"
                   : reason == STOP_DEADLINE ? "before the time limit"
                                             : "as --stop-after asked",
                   r->settings.fresh ? " without --fresh" : "");
}

static status finish(run *r, bool worked)
{
    bool complete = false;
    TRY(calibrate_best(r, &complete));
    if (!complete)
        return pause_run(r, worked);
    if (r->settings.test_data) {
        TRY(validate_holdout(r, &r->test, run_best_parameters(r), NULL, &complete));
        if (!complete)
            return pause_run(r, worked);
        json_object_set_new(r->now.notes, "test", metrics_to_json(&r->metrics));
    }
    r->now.state.finished = true;
    TRY(save(r, "finished"));
    run_tell(r, EVENT_FINISHED, NULL);
    return STATUS_OK;
}

/* Trains until the schedule ends, patience runs out or the run is asked to pause. */
static status train(run *r)
{
    bool worked = false;
    while (!is_over(r)) {
        if (cluster_stop_reason() || run_step(r) == step_to_stop_at(r))
            return pause_run(r, worked);
        TRY(save_if_due(r));
        size_t progress_before = run_step(r) + r->now.state.recorded_step;
        if (!record_is_due(r))
            TRY(advance(r));
        if (record_is_due(r))
            TRY(validate_and_record(r));
        worked |= run_step(r) + r->now.state.recorded_step > progress_before;
    }
    return finish(r, worked);
}

/* A first checkpoint proves that the folder takes one, times it, and is there to go back to.
 * A run that goes on as it was has one, and only brings the other files back in line with it. */
static status open_run(run *r)
{
    bool is_current = r->folder.checkpoint_is_good && !r->settings_changed &&
                      strcmp(r->resumed, r->folder.files[FILE_CHECKPOINT]) == 0;
    if (r->resumed) {
        json_array_append_new(json_object_get(r->now.notes, "resumes"),
                              json_integer((json_int_t)run_step(r)));
        json_object_del(r->now.notes, "test");
        r->now.state.finished = false;
        calibrate_undo(r);
    }
    r->saved_at = clock_seconds();
    r->saved_step = run_step(r);
    TRY(cluster_broadcast(&is_current, sizeof is_current));
    if (!is_current)
        TRY(save(r, "running"));
    else if (cluster_leads())
        TRY(outputs_publish(r, "running"));
    stop_set_reserve(3 * r->now.state.save_seconds);
    return cluster_agree(STATUS_OK); /* on whether there is time to begin */
}

static status confirm_finished(run *r)
{
    TRY(calibrate_apply(r));
    if (cluster_leads() && !outputs_status_is(&r->folder, "finished"))
        TRY(outputs_publish(r, "finished"));
    run_say(r, EVENT_NOTE,
            "The run in %s has already finished, at step %zu; its model is %s. To "
            "train on, use --resume %s with more %s.",
            r->folder.path, run_step(r), r->folder.files[FILE_MODEL],
            r->folder.files[FILE_CHECKPOINT],
            run_step(r) < r->stepper.schedule.total_steps ? "--patience" : "--epochs");
    return STATUS_OK;
}

status trainer_run(run *r, const names *operands)
{
    TRY(plan_run(r, operands));
    TRY(start_read_holdouts(r));
    if (r->now.state.finished && !r->settings_changed && r->folder.checkpoint_is_good &&
        !r->settings.dry_run)
        return confirm_finished(r);
    run_tell(r, EVENT_PLAN, NULL);
    if (r->settings.dry_run)
        return STATUS_OK;
    TRY(start_training(r));
    TRY(open_run(r));
    return train(r);
}
