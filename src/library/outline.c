/* All that a model computes, spelt out. */
#include "library/outline.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "store/json.h"

static json_t *outline_scaling(const scaling *s, size_t i)
{
    return json_pack("{s:s, s:f, s:f, s:f}", "transform", transform_names[(int)s->transform[i]],
                     "unit", s->unit[i], "centre", s->centre[i], "spread", s->spread[i]);
}

/* As texts, since JSON has no infinity. */
static json_t *outline_markers(const featuriser *f, size_t value)
{
    json_t *list = json_array();
    for (size_t m = 0; m < f->marker_count; m++) {
        double marker = f->markers[m * f->value_count + value];
        if (!isnan(marker))
            json_array_append_new(list, json_string(isfinite(marker) ? number_describe(marker).text
                                                    : marker > 0     ? "inf"
                                                                     : "-inf"));
    }
    return list;
}

static json_t *outline_value(const featuriser *f, const column *c, size_t value, const char *name)
{
    // clang-format off
    return json_pack("{s:s, s:s, s:b, s:f, s:o, s:o, s:b, s:o*, s:o*}",
        "name", name,
        "kind", column_kind_names[c->kind],
        "has_missing", f->has_missing[value] != 0,
        "fill", f->fill[value],
        "scaling", outline_scaling(&f->scaling, value),
        "markers", outline_markers(f, value),
        "calendar", f->has_calendar[value] != 0,
        "hold", f->has_holds ? json_pack("[f, f]", f->hold_low[value], f->hold_high[value]) : NULL,
        "range", f->has_ranges ? json_pack("[f, f]", f->least[value], f->greatest[value]) : NULL);
    // clang-format on
}

static void outline_categories(const model *m, const encodings *list, const char *key,
                               json_t *inputs)
{
    const featuriser *f = &m->features;
    for (const encoding *e = list->items; e < list->items + list->count; e++)
        // clang-format off
        json_object_set_new(json_array_get(inputs, e->value), key, json_pack(
            "{s:I, s:o*, s:o*, s:o, s:f, s:f}",
            "first", (json_int_t)e->input,
            "first_row", list == &f->embedded ? json_integer((json_int_t)e->first_row) : NULL,
            "levels", m->borrows_columns ? NULL : json_from_names(&columns_holding(&m->schema.inputs, e->value)->levels),
            "codes", json_from_numbers(f->level_codes + e->table, e->levels),
            "other", f->other_code[e->value],
            "missing", f->missing_code[e->value]));
    // clang-format on
}

static json_t *outline_inputs(const model *m, const names *input_names)
{
    const featuriser *f = &m->features;
    json_t *list = json_array();
    for (size_t c = 0, value = 0; c < m->schema.inputs.count; c++)
        for (size_t i = 0; i < m->schema.inputs.items[c].width; i++, value++)
            json_array_append_new(list, outline_value(f, &m->schema.inputs.items[c], value,
                                                      input_names->items[value]));
    for (const encoding *e = f->binned.items; e < f->binned.items + f->binned.count; e++)
        json_object_set_new(json_array_get(list, e->value), "knots",
                            json_from_numbers(f->knots + e->table, e->count + 1));
    outline_categories(m, &f->categories, "one_hot", list);
    outline_categories(m, &f->embedded, "embedding", list);
    return list;
}

/* The group is empty for a single network, and otherwise such as "members/3/". */
static tensor_name group_of(const model *m, size_t index)
{
    tensor_name group = {""};
    if (m->member_count)
        snprintf(group.text, sizeof group.text, "members/%zu/", index);
    return group;
}

static json_t *outline_tensor(const tensor *t, const char *group)
{
    json_t *shape = json_pack("[I]", (json_int_t)t->rows);
    if (!tensor_is_vector(t))
        json_array_append_new(shape, json_integer((json_int_t)t->columns));
    return json_pack("{s:s+, s:o}", "name", group, tensor_describe(t).text, "shape", shape);
}

static json_t *outline_operations(const network *n, const char *group)
{
    json_t *list = json_array();
    for (const operation *o = n->operations; o < n->operations + n->operation_count; o++) {
        json_t *tensors = json_array();
        for (size_t i = o->tensors.begin; i < o->tensors.end; i++)
            json_array_append_new(tensors, outline_tensor(&n->tensors[i], group));
        const char *kind = o->kind == OPERATION_ACTIVATION ? activation_names[n->activation]
                                                           : operation_names[o->kind];
        json_array_append_new(list, json_pack("{s:s, s:o}", "kind", kind, "tensors", tensors));
    }
    return list;
}

static json_t *outline_outputs(const model *m)
{
    const target_coder *t = &m->targets;
    json_t *list = json_array();
    for (size_t i = 0; i < t->labels.count; i++)
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:o*}", "name", t->labels.items[i], "activation",
                            activation_names[objective_output(&m->objective, i)], "scaling",
                            t->task == TASK_REGRESSION ? outline_scaling(&t->scaling, i) : NULL));
    return list;
}

static json_t *outline_network(const model *m, const names *input_names, const char *group)
{
    const network *n = &m->network;
    const tensor *last = &n->tensors[n->tensor_count - 1];
    // clang-format off
    return json_pack("{s:s, s:o, s:b, s:b, s:o?, s:o, s:o, s:o, s:o*}",
        "task", task_names[m->targets.task],
        "inputs", outline_inputs(m, input_names),
        "soft_clip", m->features.soft_clip,
        "bins_continue", m->features.bins_continue,
        "embeddings", n->table_rows ? outline_tensor(last, group) : NULL,
        "date_periods", json_from_numbers(date_periods, COUNT_OF(date_periods)),
        "operations", outline_operations(n, group),
        "outputs", outline_outputs(m),
        "noise", model_learns_noise(m) ? json_pack("{s:f, s:f}", "gain", (double)NOISE_GAIN,
                                                   "least", (double)LEAST_NOISE) : NULL);
    // clang-format on
}

static json_t *outline_whole(const model *m, const names *input_names)
{
    json_t *members = json_array();
    for (size_t i = 0; i < m->member_count; i++) {
        json_t *one = outline_network(&m->members[i], input_names, group_of(m, i).text);
        json_object_set_new(one, "share", json_real(m->shares[i]));
        json_object_set_new(one, "noise_share", json_real(m->noise_shares[i]));
        if (json_array_append_new(members, one))
            json_replace(&members, NULL);
    }
    return json_pack("{s:s, s:o, s:o, s:o}", "task", task_names[m->targets.task], "inputs",
                     outline_inputs(m, input_names), "outputs", outline_outputs(m), "members",
                     members);
}

static json_t *outline_error_bars(const error_bars *b, size_t targets)
{
    // clang-format off
    return json_pack("{s:b, s:o, s:o, s:o, s:o, s:f, s:f}",
        "scaled", b->are_scaled,
        "floor", json_from_numbers(b->floor, targets),
        "noise_scale", json_from_numbers(b->noise_scale, targets),
        "spread_scale", json_from_numbers(b->spread_scale, targets),
        "reach", json_from_numbers(b->reach, targets),
        "remote_onset", REMOTE_ONSET,
        "remote_limit", REMOTE_LIMIT);
    // clang-format on
}

json_t *outline_describe(const model *m, const names *input_names)
{
    json_t *outline =
        m->member_count ? outline_whole(m, input_names) : outline_network(m, input_names, "");
    if (m->bars.exist)
        json_object_set_new(outline, "error_bars", outline_error_bars(&m->bars, model_outputs(m)));
    return outline;
}

static status copy_tensor(const model *m, const tensor *t, const char *name, float *values,
                          size_t count)
{
    if (count != t->rows * t->columns)
        return REFUSE("the tensor %s has %zu values, not %zu", name, t->rows * t->columns, count);
    for (size_t row = 0; row < t->rows; row++)
        memcpy(values + row * t->columns, m->parameters + t->offset + row * t->stride,
               t->columns * sizeof *values);
    return STATUS_OK;
}

status outline_copy_tensor(const model *m, const char *name, float *values, size_t count)
{
    for (size_t i = 0; i < model_network_count(m); i++) {
        const network *n = &model_network(m, i)->network;
        tensor_name group = group_of(m, i);
        size_t skipped = strlen(group.text);
        if (strncmp(name, group.text, skipped) != 0)
            continue;
        for (const tensor *t = n->tensors; t < n->tensors + n->tensor_count; t++)
            if (strcmp(tensor_describe(t).text, name + skipped) == 0)
                return copy_tensor(model_network(m, i), t, name, values, count);
    }
    return REFUSE("the model has no tensor named %s", name);
}
