/* Settling the unset options by trial. */
#include "learn/trials/trials.h"

#include <math.h>
#include <stdlib.h>

#include "learn/trials/candidates.h"
#include "learn/trials/memo.h"
#include "learn/trials/standings.h"
#include "train/footprint.h"
#include "train/setup/task.h"

/* Each round is this many times as long as the one before. */
static const double GROWTH = 3;

/* A winner whose longer trial lowered its score by this share is trained longer again. */
static const double GAIN_WORTH_MORE = 0.05;

static const double LONG_TAIL = 20; /* deviations from the mean */

enum { MOST_MIXED = 5 }; /* recipes that --preset best trains on folds */

/* All the trials of one run. The three arrays have `count` entries, in the same order. */
typedef struct {
    trainer *trainer;
    trial_log *log;
    candidate_basis basis;
    candidate candidates[MOST_CANDIDATES];
    entrant entrants[MOST_CANDIDATES];
    size_t first_epochs[MOST_CANDIDATES];
    size_t count;
    trial_sample sample;
    trial_round round;
} contest;

bool trials_are_wanted(const trainer *t)
{
    return t->state->origin != ORIGIN_RUN &&
           (t->settings->trials || t->settings->tries.count || t->settings->preset == PRESET_BEST);
}

static bool is_mixed(const contest *c)
{
    return c->trainer->settings->preset == PRESET_BEST;
}

static status list_candidates(contest *c)
{
    trainer *t = c->trainer;
    if (t->statistics.rows[ROW_TRAINS] == 0)
        return STATUS_OK; /* the plan says why */
    t->plan.task_was_inferred |= !settings_has(t->settings, "task");
    if (t->state->origin == ORIGIN_NOTHING)
        TRY(task_choose(t->settings, &t->statistics, &t->problem.rows->schema->targets));
    c->basis = (candidate_basis){t->settings, plan_situation(&t->problem, t->state->origin),
                                 &t->statistics};
    return candidates_list(&c->basis, c->candidates, &c->count);
}

/* An entrant's score is the mean over the folds on which it is defined. */
static void add_up_folds(entrant *e, size_t round, const trial *folds, size_t count)
{
    double sum = 0, scored = 0;
    for (const trial *one = folds; one < folds + count; one++) {
        e->seconds += one->seconds;
        if (one->outcome != TRIAL_SCORED)
            e->mishap = one->outcome == TRIAL_DIVERGED ? "diverged" : "refused";
        if (isfinite(one->score)) {
            sum += one->score;
            scored++;
        }
    }
    e->scores[round] = scored > 0 && !e->mishap ? sum / scored : NAN;
}

static status play_round(contest *c, size_t round, size_t *chosen, size_t entered, settings *each,
                         trial *trials)
{
    size_t folds = c->sample.fold_count, rows = c->sample.rows - range_length(c->sample.folds[0]);
    size_t count = 0;
    for (size_t i = 0; i < entered; i++) {
        candidate one = c->candidates[chosen[i]];
        double stretch = one.options ? 1 / one.recipe->length : pow(GROWTH, (double)round);
        TRY(candidate_settle_trial(&c->basis, one, stretch, rows, &each[i]));
        if (round == 0)
            c->first_epochs[chosen[i]] = each[i].epochs;
        else if (each[i].epochs == c->first_epochs[chosen[i]])
            continue; /* --epochs allows no longer */
        double epoch_cost =
            round ? c->entrants[chosen[i]].seconds / (double)c->first_epochs[chosen[i]]
                  : (double)candidate_weights(&c->basis, &each[i]);
        for (size_t fold = 0; fold < folds; fold++)
            trials[count * folds + fold] =
                (trial){&each[i], fold, .cost = epoch_cost * (double)each[i].epochs};
        chosen[count++] = chosen[i];
    }
    c->round.activity = round ? "trials: the best, for longer" : "trials";
    if (c->trainer->settings->dry_run)
        return round_measure(&c->round, trials, count * folds, &c->log->untried_bytes);
    TRY(memo_run_round(c->log, &c->round, trials, count * folds));
    for (size_t i = 0; i < count; i++)
        add_up_folds(&c->entrants[chosen[i]], round, trials + i * folds, folds);
    return STATUS_OK;
}

static status hold_round(contest *c, size_t round, size_t *chosen, size_t count)
{
    pool scratch = {0};
    settings *each = NULL;
    trial *trials = NULL;
    status s = ALLOCATE(&scratch, each, count);
    if (s == STATUS_OK)
        s = ALLOCATE(&scratch, trials, count * c->sample.fold_count);
    if (s == STATUS_OK)
        s = play_round(c, round, chosen, count, each, trials);
    for (size_t i = 0; each && i < count; i++)
        settings_free(&each[i]);
    pool_free(&scratch);
    return s;
}

/* Makes an entrant of each candidate, and chooses the metric that judges them. That cannot be the
 * loss if their losses differ in kind or in scale. */
static status describe_entrants(contest *c, metric *judge)
{
    const settings *given = c->trainer->settings;
    bool losses_agree = true;
    settings first = {0}, s = {0};
    status result = STATUS_OK;
    for (size_t i = 0; !result && i < c->count; i++) {
        candidate one = c->candidates[i];
        settings *mine = i ? &s : &first;
        settings_free(mine);
        result = candidate_settle(&c->basis, one, 1 / one.recipe->length, mine);
        c->entrants[i] = (entrant){one.options ? NULL : one.recipe->name, settings_to_json(mine),
                                   .scores = {NAN, NAN}};
        losses_agree &= mine->loss.kind == first.loss.kind &&
                        mine->loss.quantile == first.loss.quantile &&
                        mine->class_weight == first.class_weight &&
                        (mine->scale == SCALE_NONE) == (first.scale == SCALE_NONE);
    }
    settings_free(&first);
    settings_free(&s);
    *judge = given->monitor != METRIC_LOSS || losses_agree ? given->monitor
             : given->task == TASK_REGRESSION              ? METRIC_RMSE
                                                           : METRIC_LOG_LOSS;
    return result;
}

/* How many times as long as its first trial the winner's real run is. A run with no validation
 * keeps its last step, so it must be no longer than a trial has shown to be good. */
static double choose_stretch(const contest *c, size_t winner)
{
    const double *scores = c->entrants[winner].scores;
    double gain = (scores[0] - scores[1]) / fabs(scores[0]),
           usual = 1 / c->candidates[winner].recipe->length;
    if (isnan(gain))
        return c->candidates[winner].options || isnan(scores[0]) ? usual : 1;
    double stretch = gain > GAIN_WORTH_MORE && !c->round.scores_last ? GROWTH * GROWTH
                     : gain > 0                                      ? GROWTH
                                                                     : 1;
    /* A surrogate's Muon has a length of its own, which validation makes safe. */
    if (c->candidates[winner].recipe->family == FAMILY_SURROGATE && !c->round.scores_last)
        return usual;
    return c->sample.is_whole ? stretch : fmax(stretch, usual); /* more rows overfit later */
}

/* Under --preset best, the run's own settings stay as they were given. */
static status adopt(contest *c, candidate winner, double stretch)
{
    settings s;
    status result = candidate_settle(&c->basis, winner, stretch, &s);
    if (result == STATUS_OK && s.folds)
        result = roster_add_recipe(c->log->roster,
                                   winner.options ? winner.options : winner.recipe->name, &s);
    bool is_kept = result == STATUS_OK && !is_mixed(c);
    settings *old = is_kept ? c->trainer->settings : &s;
    settings_free(old);
    if (is_kept)
        *old = s;
    return result;
}

/* The memory of the real run, were this candidate to win. Each rank plans its own part of it. */
static status measure_winner(contest *c, candidate winner)
{
    const trainer *t = c->trainer;
    communicator apart = *t->at.ranks;
    apart.transport = NULL;
    settings s;
    train_state state = {.has_version_2_rules = true};
    trainer won = {t->problem, t->at, &s, &state, .statistics = t->statistics};
    won.at.ranks = &apart;
    double bytes = 0;
    status result = candidate_settle(&c->basis, winner, 1, &s);
    if (result == STATUS_OK)
        result = plan_make(&won.plan, &s, &state, &won.problem, &won.statistics, &won.at);
    if (result == STATUS_OK)
        result = footprint_fit(&won);
    if (result == STATUS_OK)
        result = footprint_estimate(&won, &bytes);
    c->log->untried_bytes = fmax(c->log->untried_bytes, bytes);
    state_free(&state);
    settings_free(&s);
    return result == STATUS_BAD_INPUT && c->round.forgives ? STATUS_OK : result;
}

/* A dry run cannot know the winner, so it allows for the largest. */
static status measure(contest *c, size_t *all)
{
    TRY(hold_round(c, 0, all, c->count));
    sample_free(&c->sample);
    for (size_t i = 0; !c->round.start && i < c->count; i++)
        TRY(measure_winner(c, c->candidates[i]));
    return STATUS_OK;
}

static size_t find_usual(const contest *c)
{
    size_t usual = 0;
    for (size_t i = 0; !c->trainer->settings->tries.count && i < c->count; i++)
        usual = c->candidates[i].recipe == usual_recipe ? i : usual;
    return usual;
}

/* Plans a real run, for all that it would refuse in the held-out rows. */
static status check_held_out(void *context, row_source *validation)
{
    const contest *c = context;
    const trainer *real = c->trainer;
    settings s;
    train_state state = {.origin = real->state->origin,
                         .has_version_2_rules = real->state->has_version_2_rules};
    trainer t = {real->problem, real->at, &s, &state, .statistics = real->statistics};
    t.problem.validation = validation;
    status result = candidate_settle(&c->basis, c->candidates[find_usual(c)], 1, &s);
    if (result == STATUS_OK && state.origin == ORIGIN_MODEL)
        result = model_load_image(&state.model, &c->log->start, "the starting model");
    if (result == STATUS_OK)
        result = trainer_plan(&t);
    t.statistics = (statistics){0}; /* they were only lent */
    trainer_free(&t);
    state_free(&state);
    settings_free(&s);
    return result;
}

static bool all_diverged(const contest *c)
{
    for (const entrant *e = c->entrants; e < c->entrants + c->count; e++)
        if (!e->mishap)
            return false;
    return true;
}

/* On clean data a regression's slowest starter may end far ahead. */
static size_t count_finalists(const contest *c)
{
    const settings *s = c->trainer->settings;
    return is_mixed(c)                                                    ? MOST_MIXED - 1
           : s->task == TASK_REGRESSION && !recipes_are_for_surrogates(s) ? 3
                                                                          : 2;
}

static bool clips_inputs(const entrant *e)
{
    return json_is_true(json_object_get(e->settings, "soft-clip"));
}

/* Where an input has a long tail, a new row may lie far beyond all that the folds have. An
 * unclipped network's answer to it has no bound, and a small share of that would spoil a mixture.
 */
static bool may_join(const contest *c, size_t index, size_t winner)
{
    const trainer *t = c->trainer;
    bool adds_risk = t->settings->task == TASK_REGRESSION && !clips_inputs(&c->entrants[index]) &&
                     clips_inputs(&c->entrants[winner]) &&
                     statistics_farthest_input(&t->statistics) > LONG_TAIL;
    return !adds_risk && standings_qualify(c->entrants, c->count, index, MOST_MIXED);
}

static status compete(contest *c)
{
    trainer *t = c->trainer;
    bool is_own_sweep = t->settings->tries.count > 0;
    c->round = (trial_round){
        .sample = &c->sample,
        .start = t->state->origin == ORIGIN_MODEL ? &c->log->start : NULL,
        .scores_last = !t->problem.validation && !t->statistics.rows[ROW_VALIDATES],
        .forgives = !is_own_sweep,
        .at = &t->at,
        .memory = t->settings->memory,
        .threads = t->settings->threads ? t->settings->threads : t->at.machine.threads};
    TRY(describe_entrants(c, &c->round.judge));
    size_t chosen[MOST_CANDIDATES], usual = find_usual(c), held = 0;
    for (size_t i = 0; i < c->count; i++)
        chosen[i] = i;
    for (size_t fold = 0; fold < c->sample.fold_count; fold++)
        held += range_length(c->sample.folds[fold]);
    if (t->settings->dry_run)
        return measure(c, chosen);
    if (c->log->checks_held_out && t->problem.test && !t->problem.validation)
        TRY(check_held_out(c, NULL)); /* with validation rows, that was done for the sample */
    if (c->log->keep)
        TRY(c->log->keep(c->log->context));
    TRY(hold_round(c, 0, chosen, c->count));
    if (is_own_sweep && all_diverged(c))
        return FAIL("training diverged with every candidate of --try: add one with a lower --lr");
    if (!is_own_sweep)
        TRY(hold_round(c, 1, chosen,
                       standings_lead(c->entrants, c->count, chosen, count_finalists(c))));
    size_t winner =
        standings_winner(c->entrants, c->count, is_own_sweep ? 0 : standings_margin(held), usual);
    c->log->table = standings_to_json(c->entrants, c->count, winner, c->round.judge);
    for (size_t i = 0; i < c->count; i++)
        if (i == winner || (is_mixed(c) && may_join(c, i, winner)))
            TRY(adopt(c, c->candidates[i], choose_stretch(c, i)));
    return STATUS_OK;
}

/* With nothing to compare, or too few rows to compare on, the candidates are adopted untried. */
static status settle(contest *c)
{
    bool is_dry = c->trainer->settings->dry_run;
    TRY(list_candidates(c));
    c->log->untried = is_dry ? c->count : 0;
    const validation_reader check = {check_held_out, c};
    if (c->count > 1 && trainer_runs_trials(c->trainer))
        TRY(sample_take(&c->sample, c->trainer,
                        c->log->checks_held_out && !is_dry ? &check : NULL));
    draw_free(&c->trainer->statistics.drawn);
    if (c->sample.fold_count)
        TRY(compete(c));
    else if (c->count > 1 && c->trainer->settings->tries.count)
        return REFUSE(
            "there are too few rows to hold some out and compare the candidates of --try");
    if (c->sample.fold_count && !is_dry)
        return STATUS_OK;
    for (size_t i = 0; is_mixed(c) && i < size_min(c->count, MOST_MIXED); i++)
        TRY(adopt(c, c->candidates[i], 1 / usual_recipe->length));
    candidate only = {usual_recipe, c->count ? c->candidates[0].options : NULL};
    return c->count && !is_dry && !is_mixed(c) ? adopt(c, only, 1 / usual_recipe->length)
                                               : STATUS_OK;
}

status trials_settle(trainer *t, trial_log *log)
{
    contest *c = calloc(1, sizeof *c);
    if (!c)
        return FAIL("out of memory");
    c->trainer = t;
    c->log = log;
    status s = settle(c);
    for (size_t i = 0; i < c->count; i++)
        json_decref(c->entrants[i].settings);
    sample_free(&c->sample);
    free(c);
    return s;
}
