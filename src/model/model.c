/* The model file. docs/formats.md describes it. */
#include "model/model.h"

#include "model/description.h"
#include "model/requirements.h"

const char *const loss_names[] = {"cross-entropy", "mse",      "mae", "huber",
                                  "poisson",       "quantile", NULL};

static status exchange_description(model *m, archive *a)
{
    pool scratch = {0};
    const char *text = NULL;
    status s = archive_is_writing(a) ? description_write(m, &scratch, &text) : STATUS_OK;
    if (s == STATUS_OK)
        s = archive_text(a, "/description", &scratch, &text);
    if (s == STATUS_OK && !archive_is_writing(a) && !description_read(m, text))
        s = archive_damaged(a, "its description is incomplete or disagrees with itself");
    pool_free(&scratch);
    return s;
}

static status exchange_target_weights(model *m, archive *a)
{
    size_t count = m->targets.labels.count;
    if (!m->weighs_targets)
        return STATUS_OK;
    if (!archive_is_writing(a))
        TRY(ALLOCATE(&m->memory, m->objective.weights, count));
    return archive_doubles(a, "/targets/weights", (double *)m->objective.weights, count);
}

status model_exchange(model *m, archive *a)
{
    TRY(exchange_description(m, a));
    TRY(archive_check_room(a, (double)m->network.weight_count + (double)m->schema.inputs.width));
    TRY(featuriser_exchange(&m->features, a, &m->memory, &m->schema));
    if (m->features.input_count != m->network.layers[0].inputs)
        return archive_damaged(a, "its features do not fit its first layer");
    TRY(archive_check_room(a, (double)m->features.table_rows * EMBEDDING_WIDTH));
    if (!archive_is_writing(a))
        network_add_table(&m->network, m->features.table_rows);
    TRY(targets_exchange(&m->targets, a, &m->memory));
    TRY(exchange_target_weights(m, a));
    if (!archive_is_writing(a))
        TRY(parameters_allocate(&m->network, &m->memory, &m->parameters));
    return parameters_exchange(&m->network, a, "/layers", m->parameters);
}

static status write_model(archive *a, void *m)
{
    return model_exchange(m, a);
}

status model_save(const model *m, const float *parameters, const char *path)
{
    model view = *m;
    view.parameters = (float *)parameters;
    atomic_file draft;
    stamp s = stamp_of(&model_format);
    s.version = requirements_list(m, &s);
    TRY(archive_write(path, &s, write_model, &view, &draft));
    return atomic_file_commit(&draft);
}

static status read_model(archive *a, void *m)
{
    const stamp *s = archive_stamp(a);
    if (!stamp_is(s, &model_format) && !stamp_is(s, &checkpoint_format))
        return REFUSE("%s is not a model or a checkpoint: its format is '%s'", archive_path(a),
                      s->format);
    return model_exchange(m, a);
}

status model_load_image(model *m, const byte_buffer *image, const char *path)
{
    return archive_read(image, path,
                        &(archive_reader){requirement_is_met, read_model, .context = m});
}

status model_locate(pool *memory, const char *path, const char **file)
{
    return pool_format(memory, file, "%s%s", path, file_is_folder(path) ? "/" MODEL_FILE : "");
}

status model_load(model *m, const char *path)
{
    pool scratch = {0};
    byte_buffer image;
    status s = model_locate(&scratch, path, &path);
    if (s == STATUS_OK)
        s = file_read(&scratch, path, &image);
    if (s == STATUS_OK)
        s = model_load_image(m, &image, path);
    pool_free(&scratch);
    return s;
}

void model_free(model *m)
{
    schema_free(&m->schema);
    names_free(&m->targets.labels);
    names_free(&m->training);
    pool_free(&m->memory);
    *m = (model){0};
}
