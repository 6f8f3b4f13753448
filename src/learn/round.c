/* A round of trials. */
#include "learn/round.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "train/footprint.h"

/* Trials of a network with more hidden units than this take turns, to bound their memory. */
enum { MOST_UNITS_SIDE_BY_SIDE = 2048 };

/* This rank's part of a round. Each of its threads takes the next trial that is left. */
typedef struct {
    const trial_round *round;
    trial **queue;
    size_t count, side_by_side, threads_each;
    bool only_measures;
    atomic_size_t taken, done, busy_threads;
    atomic_bool stops, has_failed;
    status failure; /* with `message`: the first thread's that failed */
    char message[STATUS_MESSAGE_SIZE];
} workshop;

static void note_failure(workshop *w, status failure)
{
    w->stops = true;
    if (atomic_exchange(&w->has_failed, true))
        return;
    w->failure = failure;
    snprintf(w->message, sizeof w->message, "%s", status_message());
}

/* Only thread 0 may talk to the other ranks. `own` is how much of its own trial it has done. */
static void look_up(workshop *w, double own)
{
    const workplace *at = w->round->at;
    status s = communicator_check_in(at->ranks);
    if (s == STATUS_OK)
        s = progress_report(at->progress, w->round->activity,
                            ((double)w->done + own) / (double)w->count);
    if (s)
        note_failure(w, s);
    if (at->ranks->stop)
        w->stops = true;
}

static double score_of(const trial_round *r, const trainer *t)
{
    metric judge = r->judge;
    const json_t *best = state_validation_metrics(t->state);
    const json_t *stored = json_object_get(best, metric_names[judge]);
    double value = r->scores_last           ? t->record.values[judge]
                   : json_is_number(stored) ? json_number_value(stored)
                                            : NAN;
    return metric_rises_when_better(judge) ? -value : value;
}

static status train_trial(workshop *w, size_t thread, trainer *t, trial *one)
{
    TRY(trainer_read(t));
    TRY(trainer_plan(t));
    if (w->only_measures)
        return footprint_of_trainer(t, &one->bytes);
    TRY(trainer_load(t));
    while (!trainer_is_over(t) && !w->stops) {
        TRY(trainer_advance(t, SIZE_MAX));
        if (thread == 0)
            look_up(w, (double)t->state->position.step / (double)t->plan.schedule.total_steps);
    }
    return trainer_is_over(t) ? trainer_finish(t) : STATUS_OK;
}

static status run_trial(workshop *w, size_t thread, trial *one)
{
    const trial_round *r = w->round;
    double start = clock_seconds();
    fold_source rows = sample_fold(r->sample, one->fold, false),
                held = sample_fold(r->sample, one->fold, true);
    communicator alone = communicator_alone((stop_source){0});
    settings own;
    train_state state = {.origin = r->start ? ORIGIN_MODEL : ORIGIN_NOTHING};
    trainer t = {.problem = {.rows = &rows.source, .validation = &held.source},
                 .at = {&alone, r->at->machine, NULL},
                 .settings = &own,
                 .state = &state};
    t.at.machine.threads = w->threads_each;
    status s = settings_copy(&own, one->settings);
    own.threads = 0;
    if (s == STATUS_OK && r->start)
        s = model_load_image(&state.model, r->start, "the starting model");
    if (s == STATUS_OK)
        s = train_trial(w, thread, &t, one);
    if (s == STATUS_OK && state.finished) {
        one->outcome = TRIAL_SCORED;
        one->score = score_of(r, &t);
    } else if (t.has_diverged || (s == STATUS_BAD_INPUT && r->forgives)) {
        one->outcome = t.has_diverged ? TRIAL_DIVERGED : TRIAL_REFUSED;
        s = STATUS_OK;
    }
    one->seconds = clock_seconds() - start;
    trainer_free(&t);
    state_free(&state);
    settings_free(&own);
    return s;
}

static void take_trials(void *context, size_t thread)
{
    workshop *w = context;
    for (size_t i; !w->stops && (i = w->taken++) < w->count; w->done++) {
        status s = run_trial(w, thread, w->queue[i]);
        if (s)
            note_failure(w, s);
    }
    w->busy_threads--;
    while (thread == 0 && w->busy_threads) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        look_up(w, 0);
    }
}

static size_t hidden_units(const settings *s)
{
    size_t units = 0;
    for (size_t i = 0; i < s->hidden.count; i++)
        units += s->hidden.widths[i];
    return units;
}

/* A small network gains more from a thread of its own than from a share in several. */
static status run_queue(workshop *w)
{
    size_t side_by_side = size_min(w->round->threads, w->count);
    for (size_t i = 0; i < w->count; i++)
        if (hidden_units(w->queue[i]->settings) > MOST_UNITS_SIDE_BY_SIDE)
            side_by_side = 1;
    w->busy_threads = w->side_by_side = side_by_side > 1 ? threads_available(side_by_side) : 1;
    w->threads_each = w->side_by_side > 1 ? 1 : w->round->threads;
    if (w->side_by_side > 1)
        threads_run(w->side_by_side, take_trials, w);
    else
        take_trials(w, 0);
    return w->has_failed ? FAIL_AS(w->failure, "%s", w->message) : STATUS_OK;
}

/* Each result comes from one rank, and the others add zeros, which is exact. */
static status share_results(communicator *ranks, pool *scratch, trial **pending, size_t count)
{
    double(*results)[3] = NULL;
    TRY(ALLOCATE(scratch, results, count));
    for (size_t i = ranks->rank; i < count; i += ranks->size) {
        results[i][0] = pending[i]->outcome;
        results[i][1] = pending[i]->score;
        results[i][2] = pending[i]->seconds;
    }
    TRY(communicator_sum(ranks, (double *)results, 3 * count));
    for (size_t i = 0; i < count; i++)
        *pending[i] = (trial){pending[i]->settings, pending[i]->fold, (trial_outcome)results[i][0],
                              results[i][1], .seconds = results[i][2]};
    return STATUS_OK;
}

static status run_pending(workshop *w, trial *trials, size_t count, pool *scratch)
{
    communicator *ranks = w->round->at->ranks;
    w->stops = ranks->stop != STOP_NONE;
    trial **pending = NULL;
    size_t pending_count = 0;
    TRY(ALLOCATE(scratch, pending, count));
    TRY(ALLOCATE(scratch, w->queue, count));
    for (size_t i = 0; i < count; i++)
        if (trials[i].outcome == TRIAL_PENDING)
            pending[pending_count++] = &trials[i];
    for (size_t i = ranks->rank; i < pending_count; i += ranks->size)
        w->queue[w->count++] = pending[i];
    TRY(run_queue(w));
    return w->only_measures ? STATUS_OK : share_results(ranks, scratch, pending, pending_count);
}

status round_run(const trial_round *r, trial *trials, size_t count)
{
    pool scratch = {0};
    status s = run_pending(&(workshop){.round = r}, trials, count, &scratch);
    pool_free(&scratch);
    return s;
}

static int larger_first(const void *first, const void *second)
{
    double a = (*(trial *const *)first)->bytes, b = (*(trial *const *)second)->bytes;
    return (a < b) - (a > b);
}

status round_measure(const trial_round *r, trial *trials, size_t count, double *bytes)
{
    pool scratch = {0};
    workshop w = {.round = r, .only_measures = true};
    status s = run_pending(&w, trials, count, &scratch);
    if (s == STATUS_OK) {
        *bytes = cpus_memory_held();
        qsort(w.queue, w.count, sizeof(trial *), larger_first);
        for (size_t i = 0; i < size_min(w.side_by_side, w.count); i++)
            *bytes += w.queue[i]->bytes;
    }
    pool_free(&scratch);
    return communicator_agree(r->at->ranks, s);
}
