/* The public API: its handle, its names, and the checks of its arguments. */
#include "ffnn/ffnn.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "library/call.h"
#include "library/handle.h"
#include "library/info.h"
#include "library/outline.h"
#include "store/json.h"

ffnn_status ffnn_model_load(const char *path, ffnn_model **model)
{
    if (model)
        *model = NULL;
    if (!path || !model)
        return (ffnn_status)REFUSE("ffnn_model_load needs a path, and a place for the model");
    ffnn_model *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return (ffnn_status)FAIL("out of memory");
    status s = handle_load(loaded, NULL, path);
    if (s)
        ffnn_model_free(loaded);
    else
        *model = loaded;
    return (ffnn_status)s;
}

void ffnn_model_free(ffnn_model *model)
{
    if (!model)
        return;
    names_free(&model->input_names);
    model_free(&model->model);
    free(model);
}

size_t ffnn_model_inputs(const ffnn_model *model)
{
    return model ? model->input_names.count : 0;
}

size_t ffnn_model_outputs(const ffnn_model *model)
{
    return model ? model->model.targets.labels.count : 0;
}

const char *ffnn_model_input_name(const ffnn_model *model, size_t input)
{
    return input < ffnn_model_inputs(model) ? model->input_names.items[input] : NULL;
}

const char *ffnn_model_output_name(const ffnn_model *model, size_t output)
{
    return output < ffnn_model_outputs(model) ? model->model.targets.labels.items[output] : NULL;
}

ffnn_status ffnn_model_input_range(const ffnn_model *model, size_t input, double *least,
                                   double *greatest)
{
    if (input >= ffnn_model_inputs(model) || !least || !greatest)
        return (ffnn_status)REFUSE("ffnn_model_input_range needs a model, one of its inputs, and "
                                   "places for both ends");
    const featuriser *f = &model->model.features;
    if (!f->has_ranges)
        return (ffnn_status)REFUSE("the model is from ffnn 0.1.0, which kept no range of its "
                                   "inputs: train it again to have one");
    *least = f->least[input];
    *greatest = f->greatest[input];
    return FFNN_OK;
}

ffnn_status ffnn_model_category_code(const ffnn_model *model, size_t input, const char *category,
                                     double *code)
{
    if (input >= ffnn_model_inputs(model) || !category || !code)
        return (ffnn_status)REFUSE("ffnn_model_category_code needs a model, one of its inputs, a "
                                   "category and a place for the code");
    const column *c = columns_holding(&model->model.schema.inputs, input);
    if (c->kind != COLUMN_CATEGORY && c->kind != COLUMN_BOOLEAN)
        return (ffnn_status)REFUSE("the input %s is a %s, not a category", c->name,
                                   column_kind_names[c->kind]);
    size_t level = names_find(&c->levels, category);
    for (size_t i = 0; c->kind == COLUMN_BOOLEAN && i < c->levels.count; i++)
        level = strcasecmp(category, c->levels.items[i]) == 0 ? i : level;
    if (level == NAME_ABSENT && names_find(&model->model.schema.missing, category) != NAME_ABSENT) {
        *code = NAN;
        return FFNN_OK;
    }
    if (level == NAME_ABSENT && c->kind == COLUMN_BOOLEAN)
        return (ffnn_status)REFUSE("the input %s is a boolean: give it 0 or 1", c->name);
    *code = level == NAME_ABSENT ? CATEGORY_UNKNOWN : (double)level;
    return FFNN_OK;
}

static status check_job(const ffnn_model *model, const prediction *job)
{
    bool has_arrays = (job->raw || job->raw_f32) && (job->outputs || job->outputs_f32);
    if (!model)
        return REFUSE("no model is loaded");
    return has_arrays || job->count == 0 ? STATUS_OK
                                         : REFUSE("the rows or the place for the results is NULL");
}

static ffnn_status predict(const ffnn_model *model, const prediction *job)
{
    status s = check_job(model, job);
    return s ? (ffnn_status)s : call_predict(&model->by_row, job);
}

ffnn_status ffnn_model_predict(const ffnn_model *model, const double *rows, size_t count,
                               double *out)
{
    return predict(model, &(prediction){count, .raw = rows, .outputs = out, .rejects = true});
}

ffnn_status ffnn_model_predict_f32(const ffnn_model *model, const float *rows, size_t count,
                                   float *out)
{
    return predict(model,
                   &(prediction){count, .raw_f32 = rows, .outputs_f32 = out, .rejects = true});
}

ffnn_status ffnn_model_predict_std(const ffnn_model *model, const double *rows, size_t count,
                                   double *out, double *deviations)
{
    status s = model ? model_check_error_bars(&model->model) : STATUS_OK;
    if (s == STATUS_OK && count && !deviations)
        s = REFUSE("the place for the deviations is NULL");
    return s ? (ffnn_status)s
             : predict(model, &(prediction){count, .raw = rows, .outputs = out,
                                            .deviations = deviations, .rejects = true});
}

ffnn_status ffnn_model_jacobian(const ffnn_model *model, const double *rows, size_t count,
                                double *jacobian)
{
    prediction job = {count, .raw = rows, .outputs = jacobian};
    status s = check_job(model, &job);
    return s ? (ffnn_status)s : call_differentiate(&model->by_row, &job);
}

ffnn_status ffnn_model_check_shapes(const ffnn_model *model, size_t inputs, size_t rows,
                                    size_t outputs, size_t results)
{
    if (!model)
        return (ffnn_status)REFUSE("no model is loaded");
    if (inputs == ffnn_model_inputs(model) && outputs == ffnn_model_outputs(model) &&
        rows == results)
        return FFNN_OK;
    return (ffnn_status)REFUSE("the model has %zu inputs and %zu outputs, but the arrays are for "
                               "%zu rows of %zu inputs and %zu rows of %zu outputs",
                               ffnn_model_inputs(model), ffnn_model_outputs(model), rows, inputs,
                               results, outputs);
}

ffnn_status ffnn_model_outline(const ffnn_model *model, char *text, size_t size, size_t *length)
{
    if (!model || !length || (size && !text))
        return (ffnn_status)REFUSE(
            "ffnn_model_outline needs a model, and places for the text and its length");
    json_t *outline = outline_describe(&model->model, &model->input_names);
    return (ffnn_status)json_to_buffer(outline, JSON_EXACT, text, size, length);
}

ffnn_status ffnn_model_info(const ffnn_model *model, char *text, size_t size, size_t *length)
{
    if (!model || !length || (size && !text))
        return (ffnn_status)REFUSE(
            "ffnn_model_info needs a model, and places for the text and its length");
    return (ffnn_status)json_to_buffer(info_describe(&model->model), JSON_EXACT, text, size,
                                       length);
}

ffnn_status ffnn_model_tensor(const ffnn_model *model, const char *name, float *values,
                              size_t count)
{
    if (!model || !name || !values)
        return (ffnn_status)REFUSE(
            "ffnn_model_tensor needs a model, a name and a place for the values");
    return (ffnn_status)outline_copy_tensor(&model->model, name, values, count);
}

const char *ffnn_last_error(void)
{
    return status_message();
}
