/* The settings that a model decides. */
#include "train/setup/inherit.h"

#include <stdio.h>
#include <string.h>

#include "train/settings/values.h"

/* Sets an option to the model's value, and refuses another. */
static status require(settings *s, const char *name, const char *value)
{
    const option_group *g = NULL;
    const option *o = NULL;
    TRY(option_find(settings_groups, name, &g, &o));
    TRY(settings_suggest(s, name, "%s", value));
    uint64_t before = settings_hash_option(s, g, o, 0);
    TRY(option_parse(o, value, option_field(g, o, s)));
    if (settings_hash_option(s, g, o, 0) != before)
        return REFUSE("--init-from keeps the model's --%s, which is %s", name, value);
    return STATUS_OK;
}

status inherit_network(settings *s, const model *m)
{
    const network *n = &m->network;
    char text[OPTION_TEXT_SIZE];
    hidden_layers hidden = {.count = n->layer_count - 1};
    for (size_t i = 0; i < hidden.count; i++)
        hidden.widths[i] = n->layers[i].outputs;
    hidden_format(&hidden, text);
    TRY(require(s, "hidden", text));
    TRY(require(s, "activation", activation_names[n->activation]));
    TRY(require(s, "layer-norm", n->layer_norm ? "on" : "off"));
    TRY(require(s, "task", task_names[m->targets.task]));
    loss_format(&(loss_choice){m->objective.loss, m->objective.quantile}, text);
    TRY(settings_suggest(s, "loss", "%s", text));
    if (m->targets.task != TASK_REGRESSION)
        return STATUS_OK;
    if ((s->loss.kind == LOSS_POISSON) != (m->objective.loss == LOSS_POISSON))
        return REFUSE("--init-from cannot change to or from --loss poisson, which would change "
                      "what the outputs mean");
    return STATUS_OK;
}

static status suggest_columns(settings *s, const char *option_name, const columns *list,
                              bool categories_only)
{
    json_t *array = json_array(), *object = json_object();
    for (const column *c = list->items; c < list->items + list->count; c++)
        if (!categories_only || c->kind == COLUMN_CATEGORY)
            json_array_append_new(array, json_string(c->name));
    json_object_set_new(object, option_name, array);
    status result = json_array_size(array) ? settings_suggest_json(s, object) : STATUS_OK;
    json_decref(object);
    return result;
}

status inherit_columns(settings *s, const model *m)
{
    TRY(suggest_columns(s, "target", &m->schema.targets, false));
    TRY(suggest_columns(s, "features", &m->schema.inputs, false));
    return suggest_columns(s, "categorical", &m->schema.inputs, true);
}

static status record(model *m, const char *name, const char *value)
{
    char item[2 * OPTION_TEXT_SIZE];
    snprintf(item, sizeof item, "%s=%s", name, value);
    return names_add(&m->training, item);
}

/* The value that a model has noted for an option, or NULL. */
static const char *recorded(const model *m, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < m->training.count; i++)
        if (strncmp(m->training.items[i], name, length) == 0 && m->training.items[i][length] == '=')
            return m->training.items[i] + length + 1;
    return NULL;
}

status inherit_record(model *m, const settings *s)
{
    char text[OPTION_TEXT_SIZE];
    names_free(&m->training);
    TRY(record(m, "preset", preset_names[s->preset]));
    TRY(record(m, "class-weight", s->class_weight == CLASS_WEIGHT_BALANCED ? "balanced" : "none"));
    if (s->validation == 0)
        return STATUS_OK;
    split_format(&s->split, text);
    TRY(record(m, "split", text));
    TRY(record(m, "validation", number_describe(s->validation).text));
    return record(m, "split-seed", number_describe((double)s->split_seed).text);
}

/* A model of ffnn 0.1.0 has no notes. Its rows were split by number. */
static status inherit_unrecorded(settings *s, const model *m)
{
    for (size_t c = 0; m->targets.task == TASK_CLASSIFICATION && c < m->targets.labels.count; c++)
        if (m->targets.class_weights[c] != 1)
            TRY(settings_suggest(s, "class-weight", "balanced"));
    return settings_suggest(s, "split", "random");
}

status inherit_recorded(settings *s, const model *m)
{
    static const char *const kept[] = {"preset", "class-weight", "split", "split-seed"};
    /* Smoothed weights would lose on validation to the start, which is calibrated. */
    TRY(settings_suggest(s, "label-smoothing", "0"));
    bool is_open = !settings_has(s, "split");
    bool validates =
        !s->validation_data.count && !(settings_has(s, "validation") && s->validation == 0);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (recorded(m, kept[i]) && (validates || strcmp(kept[i], "split") != 0))
            TRY(settings_suggest(s, kept[i], "%s", recorded(m, kept[i])));
    if (!m->training.count)
        TRY(inherit_unrecorded(s, m));
    if (is_open && settings_has(s, "split"))
        s->split.reason = "the first model had it";
    return STATUS_OK;
}

status inherit_validation(settings *s, const model *m, size_t rows)
{
    enum { FEWEST_ROWS = 10 };
    const char *text = recorded(m, "validation");
    double share = 0;
    bool suits = text && number_parse(text, &share) && share * (double)rows >= FEWEST_ROWS;
    return suits ? settings_suggest(s, "validation", "%s", text) : STATUS_OK;
}
