/* A trainer that takes one trainee further. */
#include "learn/folds/turn.h"

#include <string.h>

#include "base/clock.h"

static void count_seconds(turn *u)
{
    double now = clock_seconds();
    u->trainee->state.seconds[TIME_TOTAL] += now - u->clock;
    u->clock = now;
}

status turn_begin(turn *u, trainee *who, const settings *given, problem data, workplace at)
{
    trainer *t = &u->trainer;
    *u = (turn){who, .trainer = {data, at, &u->settings, .state = &who->state},
                .clock = clock_seconds()};
    TRY(trainee_settings(who, given, &u->settings));
    TRY(trainer_read(t));
    TRY(trainer_plan(t));
    TRY(trainer_load(t));
    if (who->stage == STAGE_WAITING) {
        json_replace(&who->settings, settings_to_json(&u->settings));
        TRY(history_start(&who->history, t));
    }
    who->stage = STAGE_BEGUN;
    who->planned_steps = t->plan.schedule.total_steps;
    return STATUS_OK;
}

static status bear_divergence(turn *u, status s)
{
    if (!u->trainer.has_diverged)
        return s;
    u->trainee->stage = STAGE_DIVERGED;
    return STATUS_OK;
}

status turn_check(turn *u)
{
    return bear_divergence(u, trainer_check_weights(&u->trainer));
}

static status finish(turn *u)
{
    TRY(trainer_check_weights(&u->trainer));
    TRY(trainer_finish(&u->trainer));
    if (!u->trainee->state.finished)
        return STATUS_OK;
    u->trainee->stage = STAGE_FINISHED;
    return state_settle(&u->trainee->state);
}

static status advance(turn *u, size_t limit)
{
    trainee *who = u->trainee;
    size_t recorded = who->state.recorded_step;
    if (!trainer_is_over(&u->trainer))
        TRY(trainer_advance(&u->trainer, limit));
    count_seconds(u);
    who->planned_steps = u->trainer.plan.schedule.total_steps;
    if (who->state.recorded_step > recorded)
        TRY(history_add_record(&who->history, &u->trainer));
    return trainer_is_over(&u->trainer) ? finish(u) : STATUS_OK;
}

status turn_advance(turn *u, size_t limit)
{
    return bear_divergence(u, advance(u, limit));
}

void turn_end(turn *u)
{
    trainee *who = u->trainee;
    trainer_free(&u->trainer);
    settings_free(&u->settings);
    if (who && (who->stage == STAGE_WAITING || who->stage == STAGE_DIVERGED))
        state_free(&who->state);
    else if (who)
        who->state.origin = ORIGIN_RUN;
    *u = (turn){0};
}
