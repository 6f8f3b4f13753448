/* What a reader must understand to predict with a model. */
#include "model/requirements.h"

#include <string.h>

/* Readers of version 1 do not check a file's requirements. So a file is version 1 only if it needs
 * nothing beyond these names, and is otherwise version 2. Nothing may be added here. */
static const char *const known_to_version_1[] = {
    "number",        "boolean",    "date",    "category", "transform",  "soft-clip",
    "missing-flags", "bins",       "dense",   "norm",     "activation", "identity",
    "relu",          "leaky-relu", "sigmoid", "tanh",     "gelu",       "silu",
    "softplus",      "exp",        "softmax", NULL};

static bool has_transform(const model *m)
{
    return m->features.scaling.transforms || m->targets.scaling.transforms;
}

static bool has_soft_clip(const model *m)
{
    return m->features.soft_clip;
}

static bool has_missing_flags(const model *m)
{
    return m->features.indicators.count > 0;
}

static bool has_bins(const model *m)
{
    return m->features.binned.count > 0;
}

static bool has_open_bins(const model *m)
{
    return m->features.bins_continue;
}

static bool has_holds(const model *m)
{
    return m->features.has_holds;
}

static bool has_calendars(const model *m)
{
    return m->features.has_calendars;
}

static bool has_embeddings(const model *m)
{
    return m->features.has_embeddings;
}

/* The programs of ffnn 0.1.0 apply --missing, but its library does not. */
static bool has_markers(const model *m)
{
    return m->features.marker_count > 0;
}

static bool has_mixed_outputs(const model *m)
{
    return m->objective.outputs;
}

static bool has_members(const model *m)
{
    return m->member_count > 0;
}

static bool has_error_bars(const model *m)
{
    return m->bars.exist;
}

/* Kinds of column, operations and activations go by their own names. These are the rest. */
static const struct {
    const char *name;
    bool (*is_in)(const model *m);
} abilities[] = {{"transform", has_transform},
                 {"soft-clip", has_soft_clip},
                 {"missing-flags", has_missing_flags},
                 {"bins", has_bins},
                 {"open-bins", has_open_bins},
                 {"holds", has_holds},
                 {"calendars", has_calendars},
                 {"embeddings", has_embeddings},
                 {"missing-markers", has_markers},
                 {"mixed-outputs", has_mixed_outputs},
                 {"members", has_members},
                 {"gaussian", model_learns_noise},
                 {"error-bars", has_error_bars}};

static bool is_listed(const char *const *list, const char *name)
{
    while (*list && strcmp(*list, name) != 0)
        list++;
    return *list;
}

static void require(stamp *s, const char *name, int *version)
{
    stamp_require(s, name);
    if (!is_listed(known_to_version_1, name))
        *version = 2;
}

int requirements_list(const model *m, stamp *s)
{
    int version = 1;
    for (size_t i = 0; i < m->schema.inputs.count; i++)
        require(s, column_kind_names[m->schema.inputs.items[i].kind], &version);
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        if (abilities[i].is_in(m))
            require(s, abilities[i].name, &version);
    for (size_t i = 0; i < m->network.operation_count; i++)
        require(s, operation_names[m->network.operations[i].kind], &version);
    for (size_t i = 0; i < m->member_count; i++)
        requirements_list(&m->members[i], s);
    if (!m->member_count)
        require(s, activation_names[m->network.activation], &version);
    for (size_t i = 0; i < m->targets.labels.count; i++)
        require(s, activation_names[objective_output(&m->objective, i)], &version);
    return version;
}

bool requirement_is_met(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        if (strcmp(abilities[i].name, name) == 0)
            return true;
    return strcmp(name, REQUIRES_FOLDS) == 0 || is_listed(column_kind_names, name) ||
           is_listed(operation_names, name) || is_listed(activation_names, name);
}
