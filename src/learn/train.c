/* Training as one call. */
#include "learn/train.h"

#include <locale.h>
#include <math.h>
#include <string.h>

#include "learn/provenance.h"
#include "learn/trials/trials.h"

static status run_trials(trainer *t, roster *r, const train_extras *extras, json_t **table)
{
    if (t->problem.validation && !t->problem.validation->seek)
        return REFUSE("trials need validation rows that can be read twice");
    trial_log log = {.memo = json_object(), .start = extras->start, .roster = r};
    status s = trials_settle(t, &log);
    json_decref(log.memo);
    *table = log.table;
    return s;
}

static status train_one(trainer *t, const train_extras *extras)
{
    const train_state *state = t->state;
    TRY(trainer_plan(t));
    if (extras->tell_plan)
        extras->tell_plan(extras->context, t, NULL);
    TRY(trainer_load(t));
    while (!trainer_is_over(t) && !t->at.ranks->stop) {
        TRY(trainer_advance(t, SIZE_MAX));
        TRY(progress_report(t->at.progress, "training",
                            (double)state->position.step / (double)t->plan.schedule.total_steps));
    }
    TRY(trainer_check_weights(t));
    if (trainer_is_over(t))
        TRY(trainer_finish(t));
    return state->finished ? STATUS_OK
                           : FAIL_AS(STATUS_PAUSED, "Stopped at step %zu of %zu",
                                     state->position.step, t->plan.schedule.total_steps);
}

/* Moves the best model out of the state. */
static status deliver_one(const trainer *t, trained *result)
{
    train_state *state = t->state;
    model *m = &state->model;
    json_t *stored = settings_to_json(&result->settings);
    status s = provenance_note_network(t, stored, t->state->origin == ORIGIN_MODEL);
    json_decref(stored);
    memmove(m->parameters, state_best_parameters(state),
            m->network.parameter_count * sizeof *m->parameters);
    result->model = *m;
    *m = (model){0};
    result->validation = json_incref(state_validation_metrics(state));
    result->test = json_incref(state->test_metrics);
    return s;
}

static status deliver_folds(const trainer *t, fold_results *made, trained *result)
{
    json_t *stored = settings_to_json(&result->settings);
    status s = provenance_note_folds(made, t, stored, t->state->origin == ORIGIN_MODEL);
    json_decref(stored);
    result->model = made->model;
    made->model = (model){0};
    result->validation = json_incref(made->validation);
    result->test = json_incref(made->test);
    return s;
}

static status train_folds(trainer *t, fold_run *f, const train_extras *extras, fold_results *made)
{
    const roster *r = f->roster;
    if (t->problem.test && !t->problem.test->seek)
        return REFUSE("folds need test rows that can be read twice");
    TRY(fold_run_plan(f, t));
    if (extras->tell_plan)
        extras->tell_plan(extras->context, t, f);
    TRY(fold_run_start(f, t));
    while (roster_next(r) < r->count) {
        if (t->at.ranks->stop)
            return FAIL_AS(STATUS_PAUSED, "Stopped at step %zu of %zu", roster_steps(r),
                           roster_planned_steps(r));
        TRY(fold_run_advance(f, SIZE_MAX, INFINITY));
        TRY(progress_report(t->at.progress, "training",
                            (double)roster_steps(r) / (double)roster_planned_steps(r)));
    }
    TRY(fold_results_make(made, f, t->problem.test, NULL));
    mixture_take_over(&made->mixture, f->roster, &made->model);
    return STATUS_OK;
}

static status run_phases(trainer *t, fold_run *f, const train_extras *extras, trained *result)
{
    if (extras->start.bytes) {
        t->state->origin = ORIGIN_MODEL;
        TRY(model_load_image(&t->state->model, &extras->start, "the starting model"));
    }
    TRY(machine_inspect(&t->at.machine, t->at.ranks, t->settings->isa));
    TRY(trainer_read(t));
    if (trials_are_wanted(t))
        TRY(run_trials(t, f->roster, extras, &result->trials));
    if (!t->settings->folds) {
        TRY(train_one(t, extras));
        return deliver_one(t, result);
    }
    fold_results made = {0};
    status s = train_folds(t, f, extras, &made);
    if (s == STATUS_OK)
        s = deliver_folds(t, &made, result);
    fold_results_free(&made);
    return s;
}

status train_model(const problem *data, const settings *given, communicator *ranks,
                   const train_extras *extras, trained *result)
{
    /* Defaults pass through text, which must not follow the caller's decimal mark. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    *result = (trained){0};
    ranks->stop = STOP_NONE;
    train_state state = {0};
    trainer t = {*data, .at = {ranks, .progress = extras->shown}, &result->settings, &state,
                 .draws_for_trials = true};
    roster trainees = {0};
    fold_run folds = {.roster = &trainees};
    status s = settings_copy(&result->settings, given);
    s = communicator_finish(ranks, s ? s : run_phases(&t, &folds, extras, result));
    fold_run_free(&folds);
    roster_free(&trainees);
    trainer_free(&t);
    machine_leave(&t.at.machine);
    if (s)
        trained_free(result);
    state_free(&state);
    uselocale(callers);
    if (plain)
        freelocale(plain);
    return s;
}

void trained_free(trained *result)
{
    model_free(&result->model);
    settings_free(&result->settings);
    json_decref(result->validation);
    json_decref(result->test);
    json_decref(result->trials);
    *result = (trained){0};
}
