/* The trainer's phases before the first step. */
#include "train/cache.h"
#include "train/checks.h"
#include "train/footprint.h"
#include "train/refit.h"
#include "train/setup/fit_targets.h"
#include "train/strays.h"
#include "train/trainer.h"

static status report_loading(void *context, const char *activity, double fraction)
{
    const workplace *at = context;
    TRY(communicator_check_loading(at->ranks));
    return progress_report(at->progress, activity, fraction);
}

static status check_folds(const trainer *t)
{
    const settings *s = t->settings;
    const char *option = s->preset == PRESET_BEST ? "--preset best" : s->folds ? "--folds" : NULL;
    if (option && t->problem.validation)
        return REFUSE("%s validates on folds of the training rows: give the --validation-data as "
                      "--test-data, or train on them too",
                      option);
    if (option && s->validation > 0)
        return REFUSE("give --validation or %s, not both: every row validates in its own fold",
                      option);
    if (option && t->state->origin == ORIGIN_MODEL)
        return REFUSE("give --init-from or %s, not both: the starting model may have learnt from "
                      "the rows of any fold",
                      option);
    return STATUS_OK;
}

bool trainer_runs_trials(const trainer *t)
{
    return t->state->origin != ORIGIN_RUN && (t->settings->trials || t->settings->tries.count);
}

status trainer_read(trainer *t)
{
    if (!t->problem.rows->seek)
        return REFUSE("the training rows must come from a source that can be read again");
    if (t->problem.validation && t->settings->validation > 0)
        return REFUSE("give --validation or --validation-data, not both");
    TRY(check_folds(t));
    bool is_recalled = false;
    TRY(plan_before_reading(&t->statistics, t->settings, &t->problem, t->state, &t->at));
    TRY(cache_recall_statistics(t, &is_recalled));
    if (t->draws_for_trials && trainer_runs_trials(t))
        t->statistics.drawn = draw_begin(t->problem.rows->schema);
    return is_recalled ? STATUS_OK
                       : plan_read_rows(&t->statistics, t->settings, &t->problem, t->state, &t->at,
                                        &(progress){report_loading, &t->at});
}

static bool is_checked(const trainer *t)
{
    return t->problem.needs_checks && t->state->origin != ORIGIN_RUN;
}

status held_out_load(held_out *h, const model *m, row_source *source, const workplace *at,
                     size_t most_bytes)
{
    h->mine.model = m;
    h->mine.spill_folder = at->cache;
    h->mine.most_bytes = most_bytes;
    h->mine.takes_new_labels = source != NULL;
    if (!source)
        return STATUS_OK;
    TRY(held_out_rows_load(&h->mine, &h->census, source, at->ranks,
                           &(progress){report_loading, (void *)at}, &h->totals));
    return holdout_check_labels(m, source->name, h->totals.rows, h->totals.new_labels);
}

void held_out_free(held_out *h)
{
    census_free(&h->census);
    holdout_free(&h->mine);
}

static status load_held_out(trainer *t, held_out *h, row_source *source)
{
    TRY(held_out_load(h, &t->state->model, source, &t->at, footprint_for_holdout(t)));
    return source && is_checked(t)
               ? check_held_out_rows(&h->census, &t->statistics.census, t->settings, h->mine.model)
               : STATUS_OK;
}

status trainer_plan(trainer *t)
{
    TRY(plan_make(&t->plan, t->settings, t->state, &t->problem, &t->statistics, &t->at));
    TRY(load_held_out(t, &t->validation, t->problem.validation));
    t->plan.validation_rows += t->validation.totals.rows;
    refit_restore_plan(t);
    state_drop_unused(t->state, t->settings, t->plan.validation_rows > 0);
    TRY(load_held_out(t, &t->test, t->problem.test));
    if (is_checked(t))
        TRY(check_for_stray_targets(t, &(progress){report_loading, &t->at}));
    return footprint_fit(t);
}

static status start_weights(trainer *t)
{
    train_state *state = t->state;
    model *m = &state->model;
    TRY(stepper_place(&t->stepper, &m->memory, &m->parameters));
    if (state->origin == ORIGIN_NOTHING) {
        parameters_initialise(&m->network, m->parameters, t->settings->seed);
        fit_even_noise(m);
        if (t->settings->preset != PRESET_PLAIN)
            TRY(fit_last_biases(m, &t->statistics));
    }
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        if (optimiser_keeps(t->settings, i))
            TRY(stepper_place(&t->stepper, &state->memory, &state->kept[i]));
    if (t->plan.validation_rows && !state->best)
        TRY(stepper_place(&t->stepper, &state->memory, &state->best));
    TRY(stepper_allocate(&t->stepper)); /* only now, since moving an array needs room for two */
    stepper_start(&t->stepper, m->parameters, state->kept);
    if (t->stepper.bfgs && !state->bfgs.size)
        TRY(bfgs_state_allocate(&state->bfgs, &m->network, &state->memory));
    if (t->stepper.bfgs)
        bfgs_start(t->stepper.bfgs, &state->bfgs, m->parameters);
    return STATUS_OK;
}

status trainer_load(trainer *t)
{
    const model *m = &t->state->model;
    const progress loading = {report_loading, &t->at};
    TRY(communicator_agree(t->at.ranks, STATUS_OK)); /* no rank writes before all may */
    TRY(shard_allocate(&t->shard, &t->plan.order, shard_layout(m, t->plan.refits),
                       t->plan.residence, t->plan.all_threads, &loading));
    TRY(cache_load_rows(t, &loading));
    refit_restore_shard(t);
    t->stepper = plan_stepper(&t->plan, t->state, &t->at);
    t->stepper.shard = &t->shard;
    TRY(start_weights(t));
    statistics_free(&t->statistics);
    TRY(scorer_start(&t->scorer, m, &t->at, t->plan.all_threads,
                     size_max(t->validation.mine.count, t->test.mine.count)));
    TRY(trainer_score_start(t));
    return communicator_agree(t->at.ranks, STATUS_OK);
}

void trainer_free(trainer *t)
{
    scorer_free(&t->scorer);
    stepper_free(&t->stepper);
    held_out_free(&t->test);
    held_out_free(&t->validation);
    shard_free(&t->shard);
    statistics_free(&t->statistics);
}
