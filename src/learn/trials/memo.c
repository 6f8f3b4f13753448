/* The results of earlier trials. */
#include "learn/trials/memo.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A hash of everything that a trial's result depends on. */
typedef struct {
    char text[24];
} memo_key;

static memo_key key_of(const trial_round *r, const trial *one)
{
    uint64_t facts[] = {r->sample->fingerprint, one->fold, r->judge, r->scores_last,
                        one->settings->precision};
    uint64_t hash = hash_words(hash_text(0, FFNN_VERSION), facts, COUNT_OF(facts));
    if (r->start)
        hash = hash_words(hash, r->start->bytes, r->start->size / sizeof hash);
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (g->is_stored && !o->names_files)
                hash = settings_hash_option(one->settings, g, o, hash);
    memo_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, hash);
    return key;
}

static void recall(const json_t *memo, const trial_round *r, trial *one)
{
    int outcome = 0;
    json_t *score = NULL;
    double seconds = 0;
    if (json_unpack(json_object_get(memo, key_of(r, one).text), "[iof]", &outcome, &score,
                    &seconds) == 0 &&
        outcome > TRIAL_PENDING && outcome <= TRIAL_REFUSED)
        *one = (trial){one->settings, one->fold, .outcome = (trial_outcome)outcome,
                       json_is_number(score) ? json_number_value(score) : NAN, .seconds = seconds};
}

status memo_run_round(trial_log *log, const trial_round *r, trial *trials, size_t count)
{
    size_t known = json_object_size(log->memo), pending = 0;
    for (size_t i = 0; i < count; i++)
        recall(log->memo, r, &trials[i]);
    TRY(round_run(r, trials, count));
    for (const trial *one = trials; one < trials + count; one++) {
        pending += one->outcome == TRIAL_PENDING;
        if (one->outcome != TRIAL_PENDING)
            json_object_set_new(
                log->memo, key_of(r, one).text,
                json_pack("[iof]", (int)one->outcome, json_from_number(one->score), one->seconds));
    }
    if (log->keep && json_object_size(log->memo) > known)
        TRY(log->keep(log->context));
    return pending ? FAIL_AS(STATUS_PAUSED, "Paused during the trials") : STATUS_OK;
}
