/* The model file. docs/formats.md describes it. */
#include "model/model.h"

#include "model/description.h"
#include "model/ensemble.h"
#include "model/requirements.h"

const char *const loss_names[] = {"cross-entropy", "mse",      "mae",      "huber",
                                  "poisson",       "quantile", "gaussian", NULL};

size_t model_products(const model *m)
{
    size_t products = 0;
    for (size_t i = 0; i < model_network_count(m); i++)
        products += model_share(m, i) > 0 ? model_network(m, i)->network.weight_count : 0;
    return products;
}

status model_check_error_bars(const model *m)
{
    if (m->bars.exist)
        return STATUS_OK;
    if (m->targets.task != TASK_REGRESSION)
        return REFUSE("error bars are for regression, and this model gives probabilities");
    return REFUSE("the model has no error bars: train it with --loss gaussian, --folds 5 or "
                  "--preset best");
}

static status exchange_description(model *m, archive *a, bool with_columns)
{
    pool scratch = {0};
    const char *text = NULL;
    status s =
        archive_is_writing(a) ? description_write(m, with_columns, &scratch, &text) : STATUS_OK;
    if (s == STATUS_OK)
        s = archive_text(a, "/description", &scratch, &text);
    if (s == STATUS_OK && !archive_is_writing(a) && !description_read(m, with_columns, text))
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

static status exchange_network(model *m, archive *a)
{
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

static status exchange_all(model *m, archive *a, bool with_columns)
{
    TRY(exchange_description(m, a, with_columns));
    TRY(m->member_count ? ensemble_exchange(m, a) : exchange_network(m, a));
    return error_bars_exchange(&m->bars, a, &m->memory, &m->targets);
}

status model_exchange(model *m, archive *a)
{
    return exchange_all(m, a, true);
}

status model_exchange_within(model *m, archive *a, const char *group, const model *lender)
{
    if (lender && !archive_is_writing(a))
        model_borrow_columns(m, lender);
    size_t outer = archive_enter(a, group);
    status s = exchange_all(m, a, !lender);
    archive_leave(a, outer);
    return s;
}

status model_exchange_provenance(model *m, archive *a)
{
    return archive_note(a, "provenance", &m->memory, &m->provenance);
}

static status exchange_file(archive *a, void *m)
{
    TRY(model_exchange_provenance(m, a));
    return model_exchange(m, a);
}

/* The model as it is written, and its stamp. */
static stamp view_with(const model *m, const float *parameters, model *view)
{
    *view = *m;
    view->parameters = parameters ? (float *)parameters : m->parameters;
    stamp s = stamp_of(&model_format);
    s.version = requirements_list(m, &s);
    return s;
}

status model_save(const model *m, const float *parameters, const char *path)
{
    model view;
    stamp s = view_with(m, parameters, &view);
    atomic_file draft;
    TRY(archive_write(path, &s, exchange_file, &view, &draft));
    return atomic_file_commit(&draft);
}

status model_save_image(const model *m, const float *parameters, pool *memory, byte_buffer *image)
{
    model view;
    stamp s = view_with(m, parameters, &view);
    return archive_write_image(&s, exchange_file, &view, memory, image);
}

static status read_model(archive *a, void *m)
{
    const stamp *s = archive_stamp(a);
    if (!stamp_is(s, &model_format) && !stamp_is(s, &checkpoint_format))
        return REFUSE("%s is not a model or a checkpoint: its format is '%s'", archive_path(a),
                      s->format);
    if (stamp_requires(s, REQUIRES_FOLDS))
        return REFUSE("%s is the checkpoint of a run with folds, which has a model only once it "
                      "has finished: use its " MODEL_FILE,
                      archive_path(a));
    return exchange_file(a, m);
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

static void free_columns(model *m)
{
    if (m->borrows_columns)
        return;
    schema_free(&m->schema);
    names_free(&m->targets.labels);
}

void model_borrow_columns(model *m, const model *lender)
{
    free_columns(m);
    m->borrows_columns = true;
    m->schema = lender->schema;
    m->targets.labels = lender->targets.labels;
    m->targets.task = lender->targets.task;
    m->weight_name = lender->weight_name;
}

void model_free(model *m)
{
    for (size_t i = 0; m->members && i < m->member_count; i++)
        model_free(&m->members[i]);
    free_columns(m);
    names_free(&m->training);
    pool_free(&m->memory);
    *m = (model){0};
}
