/* A round of trials. */
#include "learn/trials/round.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "train/footprint.h"
#include "train/workshop.h"

/* What a trial takes, over what is counted: it has scratch space, and the heap keeps some. */
static const double MARGIN = 1.2;

/* This rank's part of a round. */
typedef struct {
    const trial_round *round;
    bool only_measures;
    trial **queue;
    workshop shop;
} round_part;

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
    const round_part *part = w->context;
    TRY(trainer_read(t));
    TRY(trainer_plan(t));
    if (part->only_measures)
        return footprint_of_trainer(t, &one->bytes);
    TRY(trainer_load(t));
    while (!trainer_is_over(t) && !w->stops) {
        TRY(trainer_advance(t, SIZE_MAX));
        workshop_check_in(w, thread,
                          (double)t->state->position.step / (double)t->plan.schedule.total_steps);
    }
    return trainer_is_over(t) ? trainer_finish(t) : STATUS_OK;
}

static status run_trial(workshop *w, size_t thread, size_t task)
{
    const round_part *part = w->context;
    const trial_round *r = part->round;
    trial *one = part->queue[task];
    double start = clock_seconds();
    fold_source rows = sample_fold(r->sample, one->fold, false),
                held = sample_fold(r->sample, one->fold, true);
    communicator alone;
    settings own;
    train_state state = {.origin = r->start ? ORIGIN_MODEL : ORIGIN_NOTHING};
    trainer t = {.problem = {.rows = &rows.source, .validation = &held.source},
                 .at = workshop_place(w, &alone),
                 .settings = &own,
                 .state = &state};
    status s = settings_copy(&own, one->settings);
    own.threads = 0;
    own.memory = 0; /* the round keeps all its trials within that together */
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

/* Each result comes from one rank, and the others add zeros, which is exact. */
static status share_results(communicator *ranks, pool *scratch, trial **pending, size_t count)
{
    double(*results)[3] = NULL;
    TRY(ALLOCATE(scratch, results, count));
    for (size_t i = 0; i < count; i++)
        if (pending[i]->rank == ranks->rank) {
            results[i][0] = pending[i]->outcome;
            results[i][1] = pending[i]->score;
            results[i][2] = pending[i]->seconds;
        }
    TRY(communicator_sum(ranks, (double *)results, 3 * count));
    for (size_t i = 0; i < count; i++) {
        pending[i]->outcome = (trial_outcome)results[i][0];
        pending[i]->score = results[i][1];
        pending[i]->seconds = results[i][2];
    }
    return STATUS_OK;
}

/* What the largest trial takes, and what --memory has to spare beside it. */
static status fit_in_memory(const round_part *part, double *bytes, double *spare)
{
    const trial_round *r = part->round;
    round_part measuring = *part;
    measuring.only_measures = true;
    measuring.shop.context = &measuring;
    TRY(workshop_run(&measuring.shop, r->threads, 1));
    double largest = 1, held = cpus_memory_held();
    for (size_t i = 0; i < part->shop.count; i++)
        largest = fmax(largest, MARGIN * part->queue[i]->bytes);
    if (held + largest > r->memory)
        return REFUSE("the trials need %.0f MB on a rank, and --memory allows %.0f MB: raise that, "
                      "or add --trials off",
                      ceil((held + largest) / 1e6), r->memory / 1e6);
    *bytes = largest;
    *spare = r->memory - held - largest;
    return STATUS_OK;
}

static int costlier_first(const void *first, const void *second)
{
    const trial *a = *(trial *const *)first, *b = *(trial *const *)second;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost) : (a > b) - (a < b);
}

/* The costliest trial that is left goes to the rank with the least work so far. A rank's threads
 * take its trials in that order too, so no long one begins last. */
static status deal(round_part *part, trial **pending, size_t count, pool *scratch)
{
    const communicator *ranks = part->round->at->ranks;
    size_t takers = size_min(ranks->size, count);
    double *work = NULL;
    TRY(ALLOCATE(scratch, work, takers));
    TRY(ALLOCATE(scratch, part->queue, count));
    qsort(pending, count, sizeof(trial *), costlier_first);
    for (size_t i = 0; i < count; i++) {
        size_t idlest = 0;
        for (size_t rank = 1; rank < takers; rank++)
            idlest = work[rank] < work[idlest] ? rank : idlest;
        work[idlest] += pending[i]->cost;
        pending[i]->rank = idlest;
        if (idlest == ranks->rank)
            part->queue[part->shop.count++] = pending[i];
    }
    return STATUS_OK;
}

static status run_pending(round_part *part, trial *trials, size_t count, pool *scratch)
{
    const trial_round *r = part->round;
    communicator *ranks = r->at->ranks;
    part->shop = (workshop){r->at, r->activity, run_trial, .context = part};
    trial **pending = NULL;
    size_t pending_count = 0;
    TRY(ALLOCATE(scratch, pending, count));
    for (size_t i = 0; i < count; i++)
        if (trials[i].outcome == TRIAL_PENDING)
            pending[pending_count++] = &trials[i];
    TRY(deal(part, pending, pending_count, scratch));
    double bytes = 0, spare = INFINITY;
    if (r->memory > 0)
        TRY(fit_in_memory(part, &bytes, &spare));
    size_t room = SIZE_MAX;
    for (size_t i = 0; i < part->shop.count; i++)
        room = size_min(room, workshop_room_for(&part->queue[i]->settings->hidden, bytes, spare));
    TRY(workshop_run(&part->shop, r->threads, room));
    return part->only_measures ? STATUS_OK : share_results(ranks, scratch, pending, pending_count);
}

status round_run(const trial_round *r, trial *trials, size_t count)
{
    pool scratch = {0};
    status s = run_pending(&(round_part){.round = r}, trials, count, &scratch);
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
    round_part part = {.round = r, .only_measures = true};
    status s = run_pending(&part, trials, count, &scratch);
    if (s == STATUS_OK) {
        *bytes = cpus_memory_held();
        qsort(part.queue, part.shop.count, sizeof(trial *), larger_first);
        for (size_t i = 0; i < size_min(part.shop.side_by_side, part.shop.count); i++)
            *bytes += part.queue[i]->bytes;
    }
    pool_free(&scratch);
    return communicator_agree(r->at->ranks, s);
}
