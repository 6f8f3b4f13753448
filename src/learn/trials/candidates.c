/* The candidates that trials choose among. */
#include "learn/trials/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "train/checks.h"

/* A trial scores its model this many times, which is enough to find its best. */
enum { TRIAL_RECORDS = 16 };

/* Beyond these, BFGS takes many times as long as Muon, and is tried only if it is asked for. */
enum { MOST_BFGS_WEIGHTS = 4000, MOST_BFGS_ROWS = 500000 };

static const char *const SPACES = " \t\r\n";

/* Sets the option that `word` names, with its value from the same word or the next in `*rest`. */
static status apply_word(settings *s, char *word, char **rest)
{
    if (strncmp(word, "--", 2) != 0)
        return REFUSE("'%s' is not an option", word);
    char *value = strchr(word, '=');
    if (value)
        *value++ = '\0';
    const option_group *g = NULL;
    const option *o = NULL;
    TRY(option_find(settings_groups, word + 2, &g, &o));
    if (!o->may_be_tried)
        return REFUSE("--%s must be the same in every trial: give it outside --try", o->name);
    const char *text = value                    ? value
                       : o->type == OPTION_FLAG ? "on"
                                                : strtok_r(*rest, SPACES, rest);
    return text ? settings_override(s, o->name, text) : REFUSE("--%s needs a value", o->name);
}

static status apply_options(settings *s, const char *options)
{
    char *words = strdup(options), *rest = words;
    status result = words ? STATUS_OK : FAIL("out of memory");
    for (char *word; !result && (word = strtok_r(rest, SPACES, &rest));)
        result = apply_word(s, word, &rest);
    free(words);
    return result == STATUS_BAD_INPUT ? REFUSE("--try '%s': %s", options, status_message())
                                      : result;
}

static status settle(const candidate_basis *b, candidate c, effort e, settings *s)
{
    TRY(settings_forget(s, "try"));
    TRY(settings_override(s, "trials", "off"));
    if (s->preset == PRESET_BEST)
        TRY(settings_override(s, "preset", "default"));
    if (c.options)
        TRY(apply_options(s, c.options));
    return defaults_follow_recipe(s, &b->situation, b->statistics, c.recipe, e);
}

status candidate_settle(const candidate_basis *b, candidate c, double stretch, settings *s)
{
    TRY(settings_copy(s, b->given));
    return settle(b, c, (effort){b->statistics->rows[ROW_TRAINS], stretch}, s);
}

status candidate_settle_trial(const candidate_basis *b, candidate c, double stretch, size_t rows,
                              settings *s)
{
    TRY(settings_copy(s, b->given));
    TRY(settings_forget(s, "epochs"));
    TRY(settle(b, c, (effort){rows, stretch}, s));
    bool tries_epochs = c.options && strstr(c.options, "--epochs");
    if (settings_has(b->given, "epochs") && !tries_epochs)
        s->epochs = size_min(s->epochs, b->given->epochs);
    s->validation = 0;
    TRY(settings_forget(s, "folds"));
    /* A plateau counts records, and those of BFGS are few as they are. */
    if (s->schedule != SCHEDULE_PLATEAU && s->optimiser != OPTIMISER_BFGS)
        s->validate_every = divide_up(s->epochs * divide_up(rows, s->batch_size), TRIAL_RECORDS);
    return STATUS_OK;
}

static bool asks_for_hidden_layers(const settings *given)
{
    return settings_has(given, "activation") || given->dropout > 0 || given->layer_norm;
}

size_t candidate_weights(const candidate_basis *b, const settings *s)
{
    const schema *columns = b->situation.rows->schema;
    size_t weights = 0, inputs = 0;
    for (const column *c = columns->inputs.items; c < columns->inputs.items + columns->inputs.count;
         c++)
        inputs += c->width * size_max(c->levels.count, 1 + s->bins);
    for (size_t i = 0; i < s->hidden.count; inputs = s->hidden.widths[i++])
        weights += inputs * s->hidden.widths[i];
    size_t classes = s->task == TASK_CLASSIFICATION ? b->statistics->classes.count : 0;
    return weights + inputs * size_max(columns->targets.width, classes);
}

/* Whether a recipe may choose BFGS, where the user has not. */
static bool may_choose_bfgs(const candidate_basis *b, const settings *s)
{
    const char *const unused[] = {"batch-size", "momentum", "nesterov", "betas"};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (settings_has(b->given, unused[i]))
            return false;
    return !option_against_bfgs(s) && candidate_weights(b, s) <= MOST_BFGS_WEIGHTS &&
           b->statistics->rows[ROW_TRAINS] <= MOST_BFGS_ROWS;
}

/* Adds a candidate, unless the given options make it one that is there, or it would pass over some
 * of them. Its length alone does not make it another. */
static status add_if_new(const candidate_basis *b, candidate c, json_t *seen, candidate *list,
                         size_t *count)
{
    settings s;
    status result = candidate_settle(b, c, 1, &s);
    json_t *described = result ? NULL : settings_to_json(&s);
    bool is_idle = !c.options && !settings_has(b->given, "hidden") && !s.hidden.count &&
                   asks_for_hidden_layers(b->given);
    if (!result && c.recipe->family == FAMILY_BFGS && !settings_has(b->given, "optimizer"))
        is_idle |= !may_choose_bfgs(b, &s);
    settings_free(&s);
    if (!c.options)
        json_object_del(described, "epochs");
    bool is_new = result == STATUS_OK && !is_idle;
    for (size_t i = 0; i < json_array_size(seen); i++)
        is_new &= !json_equal(json_array_get(seen, i), described);
    json_array_append_new(seen, described);
    if (is_new)
        list[(*count)++] = c;
    return result;
}

status candidates_list(const candidate_basis *b, candidate *list, size_t *count)
{
    const names *tries = &b->given->tries;
    if (tries->count > MOST_CANDIDATES)
        return REFUSE("--try is given %zu times, and the most is %d", tries->count,
                      MOST_CANDIDATES);
    json_t *seen = json_array();
    status s = STATUS_OK;
    *count = 0;
    for (size_t i = 0; !s && i < tries->count; i++)
        s = add_if_new(b, (candidate){usual_recipe, tries->items[i]}, seen, list, count);
    for (const recipe *r = recipes; !s && !tries->count && r->name; r++)
        if ((r == usual_recipe && !recipes_are_for_surrogates(b->given)) ||
            (!b->situation.starts_from_model &&
             recipe_suits(r, b->given, &b->situation.rows->schema->inputs,
                          b->statistics->rows[ROW_TRAINS])))
            s = add_if_new(b, (candidate){r, NULL}, seen, list, count);
    json_decref(seen);
    return s;
}
