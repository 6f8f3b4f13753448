/* The public API. Every call that computes runs in the kernels' float mode, and restores the
 * caller's, its exception flags included. */
#include "ffnn/ffnn.h"

#include <omp.h>
#include <stdlib.h>
#include <strings.h>

#include "model/jacobian.h"
#include "model/predictor.h"
#include "model/single.h"

enum {
    FEW_ROWS = 8,            /* go one at a time; more are faster together */
    STACK_FLOATS = 32768,    /* of scratch for one row; only a huge network needs the heap */
    WIDENED_VALUES = 1 << 20 /* single-precision values that are converted at a time */
};

struct ffnn_model {
    model model;
    single_predictor single;
    names input_names;
};

/* The caller's rows and results, in either precision. */
typedef struct {
    const void *rows;
    void *out;
    size_t count;
    bool is_single;
} request;

static status load(ffnn_model *loaded, const char *path)
{
    TRY(model_load(&loaded->model, path));
    TRY(columns_name_values(&loaded->model.schema.inputs, &loaded->input_names));
    return single_start(&loaded->single, &loaded->model, kernels_best(), &loaded->model.memory);
}

ffnn_status ffnn_model_load(const char *path, ffnn_model **model)
{
    if (model)
        *model = NULL;
    if (!path || !model)
        return (ffnn_status)REFUSE("ffnn_model_load needs a path, and a place for the model");
    ffnn_model *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return (ffnn_status)FAIL("out of memory");
    uint64_t mode = float_mode_enter();
    status s = load(loaded, path);
    float_mode_restore(mode);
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

ffnn_status ffnn_model_category_code(const ffnn_model *model, size_t input, const char *category,
                                     double *code)
{
    if (input >= ffnn_model_inputs(model) || !category || !code)
        return (ffnn_status)REFUSE("ffnn_model_category_code needs a model, one of its inputs, a "
                                   "category and a place for the code");
    const column *c = model->model.schema.inputs.items;
    for (size_t at = input; at >= c->width; c++)
        at -= c->width;
    if (c->kind != COLUMN_CATEGORY && c->kind != COLUMN_BOOLEAN)
        return (ffnn_status)REFUSE("the input %s is a %s, not a category", c->name,
                                   column_kind_names[c->kind]);
    size_t level = names_find(&c->levels, category);
    for (size_t i = 0; c->kind == COLUMN_BOOLEAN && i < c->levels.count; i++)
        level = strcasecmp(category, c->levels.items[i]) == 0 ? i : level;
    if (level == NAME_ABSENT && c->kind == COLUMN_BOOLEAN)
        return (ffnn_status)REFUSE("the input %s is a boolean: give it 0 or 1", c->name);
    *code = level == NAME_ABSENT ? CATEGORY_UNKNOWN : (double)level;
    return FFNN_OK;
}

/* Some of the request's rows as doubles: where they are, or widened into `room`. */
static const double *rows_of(const request *r, size_t first, size_t count, double *room)
{
    if (!r->is_single)
        return (const double *)r->rows + first;
    for (size_t i = 0; i < count; i++)
        room[i] = ((const float *)r->rows)[first + i];
    return room;
}

static double *results_of(const request *r, size_t first, double *room)
{
    return r->is_single ? room : (double *)r->out + first;
}

static void deliver(const request *r, size_t first, size_t count, const double *results)
{
    for (size_t i = 0; r->is_single && i < count; i++)
        ((float *)r->out)[first + i] = (float)results[i];
}

static size_t predict_each(const ffnn_model *model, const request *r)
{
    size_t inputs = ffnn_model_inputs(model), outputs = ffnn_model_outputs(model), unusable = 0;
    _Alignas(CACHE_LINE) float scratch[single_scratch(&model->single)];
    double room[r->is_single ? inputs + outputs : 1];
    for (size_t row = 0; row < r->count; row++) {
        double *results = results_of(r, row * outputs, r->is_single ? room + inputs : NULL);
        unusable += !single_predict(&model->single, rows_of(r, row * inputs, inputs, room), scratch,
                                    results);
        deliver(r, row * outputs, outputs, results);
    }
    return unusable;
}

static status predict_together(const ffnn_model *model, const request *r, size_t *unusable)
{
    size_t inputs = ffnn_model_inputs(model), outputs = ffnn_model_outputs(model);
    size_t piece =
        r->is_single ? size_clamp(WIDENED_VALUES / (inputs + outputs), 1, r->count) : r->count;
    size_t threads = omp_in_parallel() ? 1 : (size_t)omp_get_max_threads();
    predictor p;
    double *room = NULL;
    status s = predictor_start(&p, &model->model, model->single.kernels, threads, piece);
    if (s == STATUS_OK && r->is_single)
        s = ALLOCATE(&p.memory, room, piece * (inputs + outputs));
    for (size_t row = 0; s == STATUS_OK && row < r->count; row += piece) {
        size_t count = size_min(piece, r->count - row);
        prediction job = {.count = count,
                          .raw = rows_of(r, row * inputs, count * inputs, room),
                          .rejects = true,
                          .outputs =
                              results_of(r, row * outputs, room ? room + piece * inputs : NULL)};
        *unusable += predictor_run(&p, &job);
        deliver(r, row * outputs, count * outputs, job.outputs);
    }
    predictor_free(&p);
    return s;
}

static status check_request(const ffnn_model *model, const request *r)
{
    return model && (r->count == 0 || (r->rows && r->out))
               ? STATUS_OK
               : REFUSE("the model, the rows or the place for the results is NULL");
}

static ffnn_status conclude(status s, size_t unusable)
{
    if (s || unusable == 0)
        return (ffnn_status)s;
    return FAIL_AS(FFNN_BAD_ROW,
                   "a row has a value that is infinite, outside its transform's range, "
                   "or NaN where training had none missing; its results are NaN");
}

static ffnn_status predict(const ffnn_model *model, const request *r)
{
    size_t unusable = 0;
    status s = check_request(model, r);
    if (s || r->count == 0)
        return (ffnn_status)s;
    uint64_t mode = float_mode_enter();
    if (r->count <= FEW_ROWS && single_scratch(&model->single) <= STACK_FLOATS)
        unusable = predict_each(model, r);
    else
        s = predict_together(model, r, &unusable);
    float_mode_restore(mode);
    return conclude(s, unusable);
}

ffnn_status ffnn_model_predict(const ffnn_model *model, const double *rows, size_t count,
                               double *out)
{
    return predict(model, &(request){rows, out, count, false});
}

ffnn_status ffnn_model_predict_f32(const ffnn_model *model, const float *rows, size_t count,
                                   float *out)
{
    return predict(model, &(request){rows, out, count, true});
}

ffnn_status ffnn_model_jacobian(const ffnn_model *model, const double *rows, size_t count,
                                double *jacobian)
{
    size_t rejected = 0;
    status s = check_request(model, &(request){rows, jacobian, count, false});
    uint64_t mode = float_mode_enter();
    if (s == STATUS_OK)
        s = jacobian_compute(&model->model, model->single.kernels, rows, count, jacobian,
                             &rejected);
    float_mode_restore(mode);
    return conclude(s, rejected);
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

const char *ffnn_last_error(void)
{
    return status_message();
}
