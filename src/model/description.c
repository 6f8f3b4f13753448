/* Everything about a model that is not an array of numbers, as JSON. */
#include "model/description.h"

#include <string.h>

#include "store/json.h"

#define COLUMNS_FIELDS "s:s, s:o, s:o, s:o, s:o, s:o"
#define NETWORK_FIELDS "s:s, s:f, s:s, s:s, s:b, s:b, s:o"
#define COLUMN_FIELDS "{s:s, s:s, s:I, s:o}"

/* The parts that a model may have or lack. The member "parts" lists those that it has. */
static const struct {
    const char *name;
    size_t offset; /* of a bool */
} optional_parts[] = {
    {"partial-targets", offsetof(model, targets.may_be_partial)},
    {"held-targets", offsetof(model, targets.holds_strays)},
    {"target-weights", offsetof(model, weighs_targets)},
    {"open-bins", offsetof(model, features.bins_continue)},
    {"holds", offsetof(model, features.has_holds)},
    {"calendars", offsetof(model, features.has_calendars)},
    {"embeddings", offsetof(model, features.has_embeddings)},
    {"ranges", offsetof(model, features.has_ranges)},
    {"fill-values", offsetof(model, features.has_fill_values)},
};

static json_t *add_optional_parts(json_t *root, const model *m)
{
    json_t *parts = json_array(), *outputs = m->objective.outputs ? json_array() : NULL;
    for (size_t i = 0; i < COUNT_OF(optional_parts); i++)
        if (*(const bool *)((const char *)m + optional_parts[i].offset))
            json_array_append_new(parts, json_string(optional_parts[i].name));
    for (size_t i = 0; outputs && i < m->targets.labels.count; i++)
        json_array_append_new(outputs, json_string(activation_names[m->objective.outputs[i]]));
    json_object_set_new(root, "parts", parts);
    json_object_set_new(root, "training", json_from_names(&m->training));
    json_object_set_new(root, "output_activations", outputs);
    return root;
}

json_t *description_of_column(const column *c)
{
    json_t *object =
        json_pack(COLUMN_FIELDS, "name", c->name, "kind", column_kind_names[c->kind], "width",
                  (json_int_t)c->width, "levels", json_from_names(&c->levels));
    if (c->layout)
        json_object_set(object, "layout", c->layout);
    return object;
}

static json_t *write_columns(const columns *list)
{
    json_t *array = json_array();
    for (const column *c = list->items; c < list->items + list->count; c++)
        if (json_array_append_new(array, description_of_column(c))) {
            json_decref(array);
            return NULL;
        }
    return array;
}

static json_t *describe_columns(const model *m)
{
    // clang-format off
    return json_pack("{" COLUMNS_FIELDS ", s:i, s:o, s:o}",
        "task", task_names[m->targets.task],
        "inputs", write_columns(&m->schema.inputs),
        "targets", write_columns(&m->schema.targets),
        "missing", json_from_names(&m->schema.missing),
        "labels", json_from_names(&m->targets.labels),
        "weight", m->weight_name ? json_string(m->weight_name) : json_null(),
        "reading_version", m->schema.is_version_1 ? 1 : 2,
        "not_missing", json_from_names(&m->schema.not_missing),
        "reading", json_from_names(&m->schema.reading));
    // clang-format on
}

json_t *description_of_sizes(const network *n)
{
    json_t *sizes = json_pack("[I]", (json_int_t)n->layers[0].inputs);
    for (size_t i = 0; i < n->layer_count; i++)
        json_array_append_new(sizes, json_integer((json_int_t)n->layers[i].outputs));
    return sizes;
}

static json_t *describe_network(const model *m)
{
    const network *n = &m->network;
    // clang-format off
    return add_optional_parts(json_pack("{" NETWORK_FIELDS "}",
        "loss", loss_names[m->objective.loss],
        "quantile", (double)m->objective.quantile,
        "activation", activation_names[n->activation],
        "output_activation", activation_names[m->objective.output],
        "layer_norm", n->layer_norm,
        "soft_clip", m->features.soft_clip,
        "sizes", description_of_sizes(n)), m);
    // clang-format on
}

status description_write(const model *m, bool with_columns, pool *memory, const char **text)
{
    json_t *root = m->member_count ? json_pack("{s:I}", "members", (json_int_t)m->member_count)
                                   : describe_network(m);
    json_t *shared = with_columns ? describe_columns(m) : json_object();
    if (json_object_update(root, shared) ||
        (m->bars.exist &&
         json_object_set_new(root, "error_bars", json_pack("{s:b}", "scaled", m->bars.are_scaled))))
        json_replace(&root, NULL);
    json_decref(shared);
    return json_to_text(root, JSON_EXACT, memory, text);
}

/* `*choice` is an enum whose names these are. */
static bool read_choice(const char *const *choices, const char *name, void *choice)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], name) == 0) {
            memcpy(choice, &i, sizeof i);
            return true;
        }
    return false;
}

static bool read_names(const json_t *array, names *n)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text || names_add(n, text))
            return false;
    }
    return json_is_array(array);
}

static bool read_optional_names(const json_t *object, const char *key, names *n)
{
    const json_t *array = json_object_get(object, key);
    return !array || read_names(array, n);
}

static bool read_column(json_t *object, columns *list)
{
    column c = {.layout = json_object_get(object, "layout")};
    const char *kind = NULL;
    json_int_t width = 0;
    json_t *levels = NULL;
    bool valid = json_unpack(object, COLUMN_FIELDS, "name", &c.name, "kind", &kind, "width", &width,
                             "levels", &levels) == 0 &&
                 read_choice(column_kind_names, kind, &c.kind) && read_names(levels, &c.levels) &&
                 width >= 1 && width <= (c.kind == COLUMN_CATEGORY ? 1 : MOST_UNITS);
    c.width = (size_t)width;
    valid = valid && columns_add(list, &c) == STATUS_OK;
    names_free(&c.levels);
    return valid;
}

static bool read_columns(const json_t *array, columns *list)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!read_column(json_array_get(array, i), list))
            return false;
    return list->count > 0;
}

static bool read_network(const json_t *array, activation hidden, bool layer_norm, network *n)
{
    size_t sizes[MOST_LAYERS + 1], count = json_array_size(array);
    if (count < 2 || count > COUNT_OF(sizes) || !(HIDDEN_ACTIVATIONS >> hidden & 1))
        return false;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = (size_t)json_integer_value(json_array_get(array, i));
        if (sizes[i] < 1 || sizes[i] > MOST_UNITS)
            return false;
    }
    *n = network_shape(sizes, count - 1, hidden, layer_norm);
    return true;
}

static bool outputs_fit_targets(const model *m)
{
    const target_coder *t = &m->targets;
    bool classes = t->task == TASK_CLASSIFICATION;
    return model_last_units(m) == network_outputs(&m->network) &&
           (t->labels.count == t->value_count || (classes && t->value_count == 1)) &&
           classes == (m->objective.output == ACTIVATION_SOFTMAX) &&
           (t->task == TASK_REGRESSION) == (m->objective.loss != LOSS_CROSS_ENTROPY);
}

static bool read_column_fields(model *m, json_t *root)
{
    const char *task_name = NULL;
    json_t *inputs = NULL, *targets = NULL, *missing = NULL, *labels = NULL, *weight = NULL;
    if (json_unpack(root, "{" COLUMNS_FIELDS "}", "task", &task_name, "inputs", &inputs, "targets",
                    &targets, "missing", &missing, "labels", &labels, "weight", &weight))
        return false;
    m->schema.is_version_1 = json_integer_value(json_object_get(root, "reading_version")) < 2;
    if (json_is_string(weight) &&
        pool_format(&m->memory, &m->weight_name, "%s", json_string_value(weight)))
        return false;
    return read_choice(task_names, task_name, &m->targets.task) &&
           read_columns(inputs, &m->schema.inputs) && read_columns(targets, &m->schema.targets) &&
           read_optional_names(root, "not_missing", &m->schema.not_missing) &&
           read_optional_names(root, "reading", &m->schema.reading) &&
           read_names(missing, &m->schema.missing) && read_names(labels, &m->targets.labels);
}

static bool read_network_fields(model *m, json_t *root)
{
    const char *loss = NULL, *hidden_name = NULL, *output = NULL;
    json_t *sizes = NULL;
    double quantile = 0;
    int layer_norm = 0, soft_clip = 0;
    activation hidden = ACTIVATION_RELU;
    if (json_unpack(root, "{" NETWORK_FIELDS "}", "loss", &loss, "quantile", &quantile,
                    "activation", &hidden_name, "output_activation", &output, "layer_norm",
                    &layer_norm, "soft_clip", &soft_clip, "sizes", &sizes))
        return false;
    m->objective.quantile = (float)quantile;
    m->features.soft_clip = soft_clip;
    m->targets.value_count = m->schema.targets.width;
    return read_choice(loss_names, loss, &m->objective.loss) &&
           read_choice(activation_names, hidden_name, &hidden) &&
           read_choice(activation_names, output, &m->objective.output) &&
           read_network(sizes, hidden, layer_norm, &m->network);
}

static bool read_optional_parts(model *m, const json_t *root)
{
    names parts = {0};
    bool valid = read_optional_names(root, "parts", &parts) &&
                 read_optional_names(root, "training", &m->training);
    for (size_t i = 0; i < COUNT_OF(optional_parts); i++)
        *(bool *)((char *)m + optional_parts[i].offset) =
            names_find(&parts, optional_parts[i].name) != NAME_ABSENT;
    names_free(&parts);
    return valid;
}

static bool read_output_activations(model *m, const json_t *array)
{
    activation *each = NULL;
    if (!array)
        return true;
    if (m->targets.task != TASK_REGRESSION || json_array_size(array) != m->targets.labels.count ||
        ALLOCATE(&m->memory, each, json_array_size(array)))
        return false;
    m->objective.outputs = each;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *name = json_string_value(json_array_get(array, i));
        if (!name || !read_choice(activation_names, name, &each[i]) ||
            each[i] == ACTIVATION_SOFTMAX)
            return false;
    }
    return true;
}

static bool read_networks(model *m, bool may_be_several, json_t *root)
{
    const json_t *members = json_object_get(root, "members");
    if (!members)
        return read_network_fields(m, root) && read_optional_parts(m, root) &&
               read_output_activations(m, json_object_get(root, "output_activations")) &&
               outputs_fit_targets(m);
    m->member_count = (size_t)json_integer_value(members);
    return may_be_several && m->member_count >= 1 && m->member_count <= MOST_MEMBERS;
}

static bool read_error_bars(model *m, const json_t *bars)
{
    m->bars.exist = bars != NULL;
    m->bars.are_scaled = json_is_true(json_object_get(bars, "scaled"));
    return !bars ||
           (m->targets.task == TASK_REGRESSION && (m->member_count || model_learns_noise(m)));
}

bool description_read(model *m, bool with_columns, const char *text)
{
    json_t *root = json_loads(text, 0, NULL);
    bool valid = (!with_columns || read_column_fields(m, root)) &&
                 read_networks(m, with_columns, root) &&
                 read_error_bars(m, json_object_get(root, "error_bars"));
    json_decref(root);
    return valid;
}
