/* What a model takes and gives, and how it came to be. */
#include "library/info.h"

#include <math.h>

#include "model/description.h"
#include "store/json.h"

static json_t *describe_column(const column *c)
{
    json_t *object = description_of_column(c), *unit = json_object_get(c->layout, "units");
    json_object_set(object, "unit", json_is_string(unit) ? unit : json_null());
    return object;
}

/* `first` is where the column's values begin in a row. */
static json_t *describe_input(const featuriser *f, const column *c, size_t first)
{
    json_t *object = describe_column(c);
    bool has_range = f->has_ranges && (c->kind == COLUMN_NUMBER || c->kind == COLUMN_DATE);
    bool may_be_missing = false;
    double ends[] = {INFINITY, -INFINITY};
    for (size_t v = first; v < first + c->width; v++) {
        may_be_missing |= f->has_missing[v] != 0;
        ends[0] = fmin(ends[0], f->least[v]);
        ends[1] = fmax(ends[1], f->greatest[v]);
    }
    json_object_set_new(object, "may_be_missing", json_boolean(may_be_missing));
    json_object_set_new(object, "range", has_range ? json_from_numbers(ends, 2) : json_null());
    if (has_range && c->width > 1) {
        json_object_set_new(object, "least", json_from_numbers(f->least + first, c->width));
        json_object_set_new(object, "greatest", json_from_numbers(f->greatest + first, c->width));
    }
    return object;
}

static json_t *describe_inputs(const model *m)
{
    const columns *inputs = &m->schema.inputs;
    json_t *list = json_array();
    size_t first = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; first += c++->width)
        json_array_append_new(list, describe_input(&m->features, c, first));
    return list;
}

static json_t *describe_targets(const columns *targets)
{
    json_t *list = json_array();
    for (const column *c = targets->items; c < targets->items + targets->count; c++)
        json_array_append_new(list, describe_column(c));
    return list;
}

static json_t *describe_networks(const model *m)
{
    json_t *list = json_array();
    for (size_t i = 0; i < model_network_count(m); i++) {
        const model *one = model_network(m, i);
        // clang-format off
        json_array_append_new(list, json_pack("{s:o, s:s, s:s, s:I, s:f}",
            "sizes", description_of_sizes(&one->network),
            "activation", activation_names[one->network.activation],
            "loss", loss_names[one->objective.loss],
            "weights", (json_int_t)network_all_weights(&one->network),
            "share", model_share(m, i)));
        // clang-format on
    }
    return list;
}

/* A model that records none of this has the same members, as nulls. */
static void add_provenance(json_t *info, const model *m)
{
    static const char *const keys[] = {"version", "written",  "finished", "fine_tuned",
                                       "rows",    "settings", "metrics"};
    json_t *recorded = m->provenance ? json_loads(m->provenance, 0, NULL) : NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(recorded, keys[i]);
        json_object_set(info, keys[i], value ? value : json_null());
    }
    json_decref(recorded);
}

json_t *info_describe(const model *m)
{
    // clang-format off
    json_t *info = json_pack("{s:s, s:o, s:o, s:o, s:s?, s:b, s:o}",
        "task", task_names[m->targets.task],
        "inputs", describe_inputs(m),
        "targets", describe_targets(&m->schema.targets),
        "outputs", json_from_names(&m->targets.labels),
        "weight", m->weight_name,
        "error_bars", m->bars.exist,
        "networks", describe_networks(m));
    // clang-format on
    add_provenance(info, m);
    return info;
}
