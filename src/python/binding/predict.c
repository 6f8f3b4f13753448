/* Running a frame through a model, as ffnn_predict does a file. */
#include <stdlib.h>

#include "cli/notes.h"
#include "formats/frame/frame.h"
#include "library/call.h"
#include "predict/predictor.h"
#include "python/binding/bound_model.h"
#include "python/binding/call.h"

typedef struct forecast forecast;

struct forecast {
    call *call;
    const bound_model *bound;
    frame *frame;
    status (*take)(forecast *f, const raw_rows *rows);
    double *results, *deviations;

    dataset *data;
    predictor predictor;
    range_watch ranges;
    size_t imputed, overflowed;
};

static size_t count_not_finite(const double *values, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; values && i < count; i++)
        found += !isfinite(values[i]);
    return found;
}

static status take_predictions(forecast *f, const raw_rows *rows)
{
    const model *m = &f->bound->handle.model;
    size_t at = rows->first * model_outputs(m), values = rows->count * model_outputs(m);
    const prediction batch = {rows->count, .raw = rows->inputs, .outputs = f->results + at,
                              .deviations = f->deviations ? f->deviations + at : NULL};
    if (!f->predictor.model)
        TRY(predictor_start_for(&f->predictor, m, kernels_best(), f->call->threads, &batch));
    f->imputed += predictor_run(&f->predictor, &batch);
    f->overflowed +=
        count_not_finite(batch.outputs, values) + count_not_finite(batch.deviations, values);
    return STATUS_OK;
}

static status take_jacobians(forecast *f, const raw_rows *rows)
{
    const model *m = &f->bound->handle.model;
    size_t each = model_outputs(m) * m->features.value_count;
    const prediction batch = {rows->count, .raw = rows->inputs,
                              .outputs = f->results + rows->first * each};
    if (call_differentiate(&f->bound->handle.by_row, &batch) == FFNN_FAILED)
        return STATUS_FAILED;
    f->overflowed += count_not_finite(batch.outputs, rows->count * each);
    return STATUS_OK;
}

static status take_classes(forecast *f, const raw_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        size_t found = isnan(rows->inputs[i])
                           ? NAME_ABSENT
                           : targets_class(&f->bound->handle.model.targets, &rows->inputs[i]);
        f->results[rows->first + i] = found == NAME_ABSENT ? -1 : (double)found;
    }
    return STATUS_OK;
}

/* Reads the frame as the inputs of `wanted`. */
static status take_all(forecast *f, const schema *wanted)
{
    enum { ROWS_PER_THREAD = 4096 };
    const names paths = {.items = (char *[]){(char *)f->frame->name}, .count = 1};
    const progress shown = call_progress(f->call);
    TRY(dataset_open_keeping(&paths, &(data_options){.frame = f->frame}, wanted, &(names){0},
                             &f->data));
    row_source *source = dataset_source(f->data);
    for (raw_rows rows;;) {
        TRY(source->read(source, ROWS_PER_THREAD * f->call->threads, &rows));
        if (!rows.count)
            return STATUS_OK;
        if (f->ranges.model)
            range_watch_add(&f->ranges, rows.inputs, rows.count);
        TRY(f->take(f, &rows));
        TRY(progress_report(&shown, "predicting", dataset_fraction(f->data)));
    }
}

static status warn(const forecast *f)
{
    char *lines = NULL;
    size_t size = 0;
    const command noting = {.notes = open_memstream(&lines, &size)};
    if (!noting.notes)
        return FAIL("out of memory");
    note_reading(&noting, f->data, f->imputed);
    if (f->ranges.rows)
        note_ranges(&noting, &f->ranges);
    if (f->deviations)
        note_error_bars(&noting, f->ranges.model);
    note_count(&noting, f->overflowed, "value",
               "not finite in the output: look for inputs that are missing, or far outside the "
               "training data");
    fclose(noting.notes);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            call_say(f->call, SAID_WARNING, line);
    free(lines);
    return STATUS_OK;
}

static status run_rows(void *context)
{
    forecast *f = context;
    const model *m = &f->bound->handle.model;
    if (f->deviations)
        TRY(model_check_error_bars(m));
    TRY(range_watch_start(&f->ranges, m));
    TRY(take_all(f, &m->schema));
    return warn(f);
}

static status run_labels(void *context)
{
    forecast *f = context;
    schema labels = f->bound->handle.model.schema;
    labels.inputs = labels.targets;
    return take_all(f, &labels);
}

static status finish(forecast *f, status (*work)(void *context))
{
    status s = call_run(f->call, work, f);
    range_watch_free(&f->ranges);
    predictor_free(&f->predictor);
    dataset_close(f->data);
    return s;
}

/* Fills outputs[rows][outputs], and likewise `deviations` unless it is NULL. */
FFNN_API status ffnn_python_predict(call *c, const bound_model *b, frame *rows, double *outputs,
                                    double *deviations)
{
    return finish(&(forecast){c, b, rows, take_predictions, outputs, .deviations = deviations},
                  run_rows);
}

/* Fills jacobian[rows][outputs][inputs]. */
FFNN_API status ffnn_python_jacobian(call *c, const bound_model *b, frame *rows, double *jacobian)
{
    return finish(&(forecast){c, b, rows, take_jacobians, .results = jacobian}, run_rows);
}

/* For a frame of a classifier's one target: the output that each row's label is, or -1. */
FFNN_API status ffnn_python_classes(call *c, const bound_model *b, frame *labels, double *classes)
{
    return finish(&(forecast){c, b, labels, take_classes, .results = classes}, run_labels);
}
