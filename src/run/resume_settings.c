/* Compares a job's settings with those of the run that it goes on with. */
#include "run/resume_settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "run/origin.h"
#include "train/setup/inherit.h"

static status accept_change(resumption *r, const option *o, const json_t *given,
                            const json_t *stored)
{
    char *was =
        stored ? json_dumps(stored, JSON_ENCODE_ANY | JSON_REAL_PRECISION(JSON_FOR_PEOPLE)) : NULL;
    char *is = json_dumps(given, JSON_ENCODE_ANY | JSON_REAL_PRECISION(JSON_FOR_PEOPLE));
    char change[STATUS_MESSAGE_SIZE];
    snprintf(change, sizeof change, "--%s is %s but was %s", o->name, is ? is : "set",
             was ? was : "not set");
    free(was);
    free(is);
    if (!r->settings->resume || !o->may_change || (r->has_folds && !o->names_files))
        return resume_refuse(r, "%s", change);
    observer_say(r->told, EVENT_NOTE, "Changed: %s.", change);
    r->has_changes = true;
    return STATUS_OK;
}

/* An option that takes a list may have been stored as one word. */
static bool is_same_value(const json_t *given, const json_t *stored)
{
    return json_equal(given, stored) ||
           (json_array_size(given) == 1 && json_equal(json_array_get(given, 0), stored));
}

static bool was_asked(const run_log *log, const char *name, const json_t *given)
{
    return json_equal(given, json_object_get(log->requested, name));
}

/* Whether a value that is given for an option is what the stored run has. */
static bool is_unchanged(const run_log *log, const option_group *g, const option *o,
                         const json_t *given)
{
    const json_t *stored = json_object_get(log->settings, o->name);
    if (o->is_capped && was_asked(log, o->name, given))
        return true; /* the data put something else in its place */
    if (stored)      /* files are recognised later, by their contents */
        return o->names_files || is_same_value(given, stored);
    json_t *unset = settings_value_to_json(o, option_field(g, o, &(settings){0}));
    bool is_zero = json_equal(given, unset);
    json_decref(unset);
    return is_zero;
}

/* The winner of --try took the place of the options beside it. So where the command repeats both,
 * those options are left for the stored run to set. */
static status compare_settings(resumption *r, const run_log *log, const json_t *given)
{
    bool repeats_sweep = was_asked(log, "try", json_object_get(given, "try"));
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            const json_t *value = json_object_get(given, o->name);
            if (repeats_sweep && !o->names_files && was_asked(log, o->name, value))
                TRY(settings_forget(r->settings, o->name));
            else if (value && !is_unchanged(log, g, o, value))
                TRY(accept_change(r, o, value, json_object_get(log->settings, o->name)));
        }
    return STATUS_OK;
}

/* A newer ffnn may have stored an option, without which this one would train differently. */
static status check_options_are_known(const resumption *r, json_t *stored)
{
    const option_group *group = NULL;
    const option *o = NULL;
    for (void *i = json_object_iter(stored); i; i = json_object_iter_next(stored, i))
        if (option_find(settings_groups, json_object_iter_key(i), &group, &o))
            return REFUSE("%s was trained with --%s, which this ffnn lacks: use a newer ffnn",
                          r->from, json_object_iter_key(i));
    return STATUS_OK;
}

static bool can_go_on(const train_state *state, json_t *stored)
{
    settings s = {0};
    bool agrees = !settings_suggest_json(&s, stored) && !inherit_network(&s, &state->model) &&
                  s.loss.kind == state->model.objective.loss && s.epochs && s.batch_size;
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        agrees &= state->kept[i] || !optimiser_keeps(&s, i);
    settings_free(&s);
    return agrees;
}

static bool agrees_with_itself(const checkpoint *c)
{
    const roster *r = &c->roster;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++)
        if (t->stage == STAGE_BEGUN && !can_go_on(&t->state, t->settings))
            return false;
    return (size_t)json_integer_value(json_object_get(c->log.settings, "folds")) == r->folds &&
           (r->count || can_go_on(&c->state, c->log.settings));
}

status resume_settings_adopt(resumption *r, const checkpoint *c)
{
    settings *s = r->settings;
    TRY(check_options_are_known(r, c->log.settings));
    if (!agrees_with_itself(c))
        return REFUSE("%s is damaged: its settings are impossible, or disagree with its model",
                      r->from);
    if (s->init_from && communicator_leads(r->ranks) &&
        !origin_is(&c->log, s->init_from, r->folder->files[FILE_MODEL]))
        return resume_refuse(r, "it did not start from the model that is now in %s", s->init_from);
    json_t *given = settings_to_json(s);
    status result = compare_settings(r, &c->log, given);
    json_decref(given);
    return result ? result : settings_suggest_json(s, c->log.settings);
}
