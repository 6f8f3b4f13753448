/* The trainer's phases from the first step on. */
#include "train/trainer.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "train/calibrate.h"
#include "train/refit.h"
#include "train/scale_bars.h"

/* Steps run this long before the caller gets a look at the clock and the progress. */
static const double SLICE_SECONDS = 0.1;

static size_t next_record(const trainer *t, size_t after)
{
    return size_min(next_multiple(after, plan_record_period(&t->plan, after)),
                    t->plan.schedule.total_steps);
}

static bool record_is_due(const trainer *t)
{
    size_t step = t->state->position.step;
    return step > t->state->recorded_step && step >= next_record(t, step - 1);
}

static bool schedule_is_over(const trainer *t)
{
    const train_state *state = t->state;
    size_t patience = state->refit_step ? 0 : t->settings->patience * t->plan.order.steps;
    return !record_is_due(t) && (state->position.step >= t->plan.schedule.total_steps ||
                                 (patience && state->recorded_step - state->best_step >= patience));
}

bool trainer_is_over(const trainer *t)
{
    return schedule_is_over(t) && !refit_is_ahead(t);
}

static status diverge(trainer *t, const char *what)
{
    size_t step = t->state->position.step;
    t->has_diverged = true;
    return FAIL("training diverged at step %zu (epoch %zu): %s", step + 1,
                step / t->plan.order.steps + 1, what);
}

status trainer_check_weights(trainer *t)
{
    const train_state *state = t->state;
    size_t count = state->model.network.parameter_count;
    bool is_finite = floats_are_finite(state->model.parameters, count);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        is_finite &= !state->kept[i] || floats_are_finite(state->kept[i], count);
    if (t->stepper.bfgs) {
        TRY(inverse_hessian_gather(&t->stepper.bfgs->hessian, t->at.ranks));
        is_finite &=
            doubles_are_finite(state->bfgs.tiles, inverse_hessian_doubles(state->bfgs.size));
    }
    double hash = (double)(hash_words(0, state->model.parameters, count / 2) >> 11);
    double extremes[] = {hash, -hash, !is_finite};
    TRY(communicator_greatest(t->at.ranks, extremes, COUNT_OF(extremes)));
    if (extremes[2] != 0)
        return diverge(t, "the weights are no longer finite");
    if (extremes[0] != -extremes[1])
        return FAIL(
            "the ranks' weights are no longer identical at step %zu, which points to faulty "
            "hardware or mixed builds. They were not saved",
            state->position.step);
    return STATUS_OK;
}

/* The last rank to reach an Allreduce does not wait, so its time there is the exchange itself. */
static status account_for_steps(trainer *t, size_t steps, double seconds)
{
    double *spent = t->state->seconds, *each = t->stepper.exchange_seconds, in_mpi = 0, pure = 0;
    for (size_t i = 0; i < steps; i++)
        in_mpi += each[i];
    TRY(communicator_least(t->at.ranks, each, steps));
    for (size_t i = 0; i < steps; i++)
        pure += each[i];
    spent[TIME_COMPUTE] += seconds - in_mpi;
    spent[TIME_ALLREDUCE] += pure;
    spent[TIME_WAITING] += in_mpi - pure;
    if (steps)
        t->step_seconds = seconds / (double)steps;
    return STATUS_OK;
}

static status take_steps(trainer *t, size_t limit)
{
    position *at = &t->state->position;
    const position before = *at;
    double asked = clock_seconds();
    TRY(communicator_agree(t->at.ranks, shard_prepare(&t->shard, at->step, &limit)));
    double start = clock_seconds();
    t->state->seconds[TIME_LOAD] += t->plan.residence == SHARD_BY_WINDOW ? start - asked : 0;
    step_limits limits = {size_min(next_record(t, at->step), limit), start + SLICE_SECONDS,
                          t->state->halvings};
    bool is_finite = stepper_run(&t->stepper, at, limits);
    TRY(shard_check(&t->shard));
    t->state->samples += at->rows - before.rows;
    TRY(account_for_steps(t, at->step - before.step, clock_seconds() - start));
    return is_finite ? STATUS_OK : diverge(t, "the loss is no longer a finite number");
}

/* Leaves the metrics in the scorer. */
static status score_rows(trainer *t, held_out *h, const float *parameters, bool *complete)
{
    double start = clock_seconds();
    TRY(scorer_run(&t->scorer, &h->mine, parameters, NULL, complete));
    t->state->seconds[TIME_VALIDATION] += clock_seconds() - start;
    return STATUS_OK;
}

/* Lower is better. A metric that is undefined for these rows never steers: the loss does. */
static double score_of_record(const trainer *t)
{
    metric m = t->settings->monitor;
    double value = t->record.values[m];
    if (!t->plan.validation_rows)
        return t->record.train_loss;
    if (isnan(value))
        return t->record.values[METRIC_LOSS];
    return metric_rises_when_better(m) ? -value : value;
}

static void judge_record(trainer *t)
{
    train_state *state = t->state;
    double value = score_of_record(t);
    bool is_first = state->best_step == 0 && !state->best_metrics;
    bool is_warming =
        state->has_version_2_rules && state->position.step <= t->plan.schedule.warmup_steps;
    if (isfinite(value) && (is_first || value < state->best_score)) {
        state->best_step = state->position.step;
        state->best_score = value;
        state->stale = 0;
        if (!t->plan.validation_rows)
            return;
        memcpy(state->best, state_current_parameters(state),
               state->model.network.parameter_count * sizeof *state->best);
        json_replace(&state->best_metrics, metrics_to_json(&t->scorer.metrics));
    } else if (t->settings->schedule == SCHEDULE_PLATEAU && !is_warming &&
               ++state->stale >= PLATEAU_PATIENCE) {
        state->stale = 0;
        state->halvings++;
    }
}

static status make_record(trainer *t)
{
    position *at = &t->state->position;
    record r = {.train_loss = at->loss_sum / at->rows,
                .rate = schedule_rate(&t->plan.schedule, at->step - 1, t->state->halvings)};
    for (metric m = 0; m < METRIC_COUNT; m++)
        r.values[m] = NAN;
    if (t->plan.validation_rows && !t->state->refit_step) {
        bool complete = false;
        TRY(score_rows(t, &t->validation, state_current_parameters(t->state), &complete));
        if (!complete)
            return STATUS_OK;
        metrics_compute(&t->scorer.metrics, r.values);
    }
    t->record = r;
    *at = (position){.step = at->step};
    t->state->recorded_step = at->step;
    if (!t->state->refit_step)
        judge_record(t);
    return STATUS_OK;
}

status trainer_score_start(trainer *t)
{
    bool complete = false;
    if (t->state->origin != ORIGIN_MODEL || !t->plan.validation_rows)
        return STATUS_OK;
    TRY(score_rows(t, &t->validation, t->state->model.parameters, &complete));
    if (!complete)
        return communicator_check_loading(t->at.ranks);
    t->record = (record){0};
    metrics_compute(&t->scorer.metrics, t->record.values);
    judge_record(t);
    return STATUS_OK;
}

status trainer_advance(trainer *t, size_t limit)
{
    if (refit_is_ahead(t) && schedule_is_over(t))
        refit_begin(t);
    if (!record_is_due(t))
        TRY(take_steps(t, limit));
    return record_is_due(t) ? make_record(t) : STATUS_OK;
}

static status calibrate(trainer *t, bool *complete)
{
    train_state *state = t->state;
    double start = clock_seconds();
    TRY(calibrate_find_factor(&t->scorer, &t->validation.mine, t->plan.validation_rows, state->best,
                              &state->calibration));
    state->seconds[TIME_VALIDATION] += clock_seconds() - start;
    *complete = state->calibration != 0;
    TRY(state_calibrate_validated(state));
    if (*complete)
        TRY(score_rows(t, &t->validation, state->calibrated, complete));
    if (*complete)
        json_replace(&state->calibrated_metrics, metrics_to_json(&t->scorer.metrics));
    return state_calibrate(state);
}

static status calibrate_bars(trainer *t, bool *complete)
{
    train_state *state = t->state;
    double start = clock_seconds();
    TRY(scale_bars(&t->scorer, &t->validation.mine, state->best, &state->model.bars));
    state->seconds[TIME_VALIDATION] += clock_seconds() - start;
    *complete = state->model.bars.are_scaled;
    if (*complete)
        TRY(score_rows(t, &t->validation, state->best, complete));
    if (*complete)
        json_replace(&state->calibrated_metrics, metrics_to_json(&t->scorer.metrics));
    if (*complete && state->refit_step) {
        TRY(scale_bars_for_refit(&t->scorer, &t->validation.mine, state->best,
                                 state_best_parameters(state), &state->model.bars));
        *complete = state->model.bars.are_scaled;
    }
    return STATUS_OK;
}

status trainer_finish(trainer *t)
{
    train_state *state = t->state;
    bool complete = true, tests = t->test.totals.rows > 0;
    if (t->settings->label_smoothing > 0 && state_has_validated(state))
        TRY(calibrate(t, &complete));
    if (state->model.bars.exist && state_has_validated(state))
        TRY(calibrate_bars(t, &complete));
    if (complete && tests)
        TRY(score_rows(t, &t->test, state_best_parameters(state), &complete));
    if (complete && tests)
        json_replace(&state->test_metrics, metrics_to_json(&t->scorer.metrics));
    state->finished = complete;
    return STATUS_OK;
}
