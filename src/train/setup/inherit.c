/* The settings that a model decides. */
#include "train/setup/inherit.h"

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
