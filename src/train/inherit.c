/* --init-from. */
#include "train/inherit.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"
#include "cluster/cluster.h"
#include "train/syntax.h"

/* Sets an option to the model's value, and refuses another. */
static status require(settings *s, const char *name, const char *value)
{
    settings wanted = {0};
    status result = settings_suggest(&wanted, name, "%s", value);
    if (result == STATUS_OK)
        result = settings_suggest(s, name, "%s", value);
    json_t *mine = settings_to_json(s), *theirs = settings_to_json(&wanted);
    if (result == STATUS_OK &&
        !json_equal(json_object_get(mine, name), json_object_get(theirs, name)))
        result = REFUSE("--init-from keeps the model's --%s, which is %s", name, value);
    json_decref(mine);
    json_decref(theirs);
    settings_free(&wanted);
    return result;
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
    activation output = m->objective.output;
    return require(s, "output-activation",
                   activation_names[output == ACTIVATION_EXP ? ACTIVATION_IDENTITY : output]);
}

/* Text must be converted with the model's columns, of the model's kinds. */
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

static json_t *describe_image(const file_image *image)
{
    uint64_t hash = hash_words(image->size, image->bytes, image->size / sizeof hash);
    return json_sprintf("%016" PRIx64, hash);
}

bool inherit_is_origin(const run *r)
{
    const char *origin = json_string_value(json_object_get(r->now.notes, "init_from"));
    if (origin && strcmp(origin, r->settings.init_from) == 0)
        return true;
    pool scratch = {0};
    const char *path = NULL;
    file_image image;
    json_t *hash = NULL;
    if (!model_locate(&scratch, r->settings.init_from, &path) && !file_read(&scratch, path, &image))
        hash = describe_image(&image);
    bool same = json_equal(hash, json_object_get(r->now.notes, "init_from_hash"));
    json_decref(hash);
    pool_free(&scratch);
    return same;
}

status inherit_model(run *r)
{
    settings *s = &r->settings;
    model *m = &r->now.model;
    pool scratch = {0};
    const char *path = NULL;
    file_image image;
    status result = model_locate(&scratch, s->init_from, &path);
    if (result == STATUS_OK)
        result = cluster_read_file(&scratch, path, &image);
    if (result == STATUS_OK) {
        json_object_set_new(r->now.notes, "init_from_hash", describe_image(&image));
        result = model_load_image(m, &image, path);
    }
    pool_free(&scratch);
    TRY(result);
    r->inherits_model = true;
    json_object_set_new(r->now.notes, "init_from", json_string(s->init_from));
    const char *feature_options[] = {"scale", "soft-clip", "bins", "transform"};
    for (size_t i = 0; i < COUNT_OF(feature_options); i++)
        if (names_find(r->typed, feature_options[i]) != NAME_ABSENT)
            run_say(r, EVENT_WARNING,
                    "--%s has no effect: --init-from keeps the model's featuriser",
                    feature_options[i]);
    TRY(inherit_network(s, m));
    TRY(suggest_columns(s, "target", &m->schema.targets, false));
    TRY(suggest_columns(s, "features", &m->schema.inputs, false));
    return suggest_columns(s, "categorical", &m->schema.inputs, true);
}
