/* Running a frame through a model, as ffnn_predict does a file. Any row of a frame is as near as
 * another, so each thread reads its own, and none waits for the rest. */
#include <stdlib.h>

#include "base/threads.h"
#include "cli/notes.h"
#include "formats/frame/frame.h"
#include "library/call.h"
#include "library/handle.h"
#include "predict/predictor.h"
#include "python/binding/call.h"

/* A thread takes a stretch of rows at a time, and reads it in batches that stay in its cache. */
enum { STRETCH_ROWS = 2048, BATCH_VALUES = 16 << 10, FEWEST_BATCH_ROWS = 128 };

/* One thread's. */
typedef struct {
    _Alignas(CACHE_LINE) dataset *data;
    predictor predictor;
    range_watch ranges;
    size_t imputed, overflowed;
    size_t row; /* at which its latest stretch begins */
    status failure;
    char message[STATUS_MESSAGE_SIZE];
} forecaster;

typedef struct forecast forecast;

struct forecast {
    call *call;
    const ffnn_model *handle;
    frame *frame;
    status (*take)(const forecast *f, forecaster *me, const raw_rows *rows);
    double *results, *deviations;

    const schema *wanted; /* whose inputs the frame is read as */
    size_t threads;
    forecaster *team;
    atomic_size_t next_row;
    pool memory;
};

static size_t count_not_finite(const double *values, size_t count)
{
    size_t found = 0;
    for (size_t i = 0; values && i < count; i++)
        found += !isfinite(values[i]);
    return found;
}

static status take_predictions(const forecast *f, forecaster *me, const raw_rows *rows)
{
    const model *m = &f->handle->model;
    size_t at = rows->first * model_outputs(m), values = rows->count * model_outputs(m);
    const prediction batch = {rows->count, .raw = rows->inputs, .outputs = f->results + at,
                              .deviations = f->deviations ? f->deviations + at : NULL};
    range_watch_add(&me->ranges, rows->inputs, rows->count);
    /* The library is quicker on a few rows, but rejects those that have something to impute. */
    if (rows->count <= CALL_FEW_ROWS && call_predict(&f->handle->by_row, &batch) == FFNN_OK)
        return STATUS_OK;
    if (!me->predictor.model)
        TRY(predictor_start_for(&me->predictor, m, kernels_best(), 1, &batch));
    me->imputed += predictor_run(&me->predictor, &batch);
    me->overflowed +=
        count_not_finite(batch.outputs, values) + count_not_finite(batch.deviations, values);
    return STATUS_OK;
}

static status take_jacobians(const forecast *f, forecaster *me, const raw_rows *rows)
{
    const model *m = &f->handle->model;
    size_t each = model_outputs(m) * m->features.value_count;
    const prediction batch = {rows->count, .raw = rows->inputs,
                              .outputs = f->results + rows->first * each};
    range_watch_add(&me->ranges, rows->inputs, rows->count);
    if (call_differentiate(&f->handle->by_row, &batch) == FFNN_FAILED)
        return STATUS_FAILED;
    me->overflowed += count_not_finite(batch.outputs, rows->count * each);
    return STATUS_OK;
}

static status take_classes(const forecast *f, forecaster *me, const raw_rows *rows)
{
    (void)me;
    for (size_t i = 0; i < rows->count; i++) {
        size_t found = isnan(rows->inputs[i])
                           ? NAME_ABSENT
                           : targets_class(&f->handle->model.targets, &rows->inputs[i]);
        f->results[rows->first + i] = found == NAME_ABSENT ? -1 : (double)found;
    }
    return STATUS_OK;
}

static status take_stretches(forecast *f, forecaster *me)
{
    const names paths = {.items = (char *[]){(char *)f->frame->name}, .count = 1};
    TRY(dataset_open_keeping(&paths, &(data_options){.frame = f->frame}, f->wanted, &(names){0},
                             &me->data));
    TRY(dataset_count_rows(me->data));
    TRY(range_watch_start(&me->ranges, &f->handle->model));
    row_source *source = dataset_source(me->data);
    size_t most = round_up(BATCH_VALUES / f->wanted->inputs.width + 1, FEWEST_BATCH_ROWS);
    size_t stretch = size_min(STRETCH_ROWS, divide_up(source->rows, f->threads));
    while ((me->row = atomic_fetch_add(&f->next_row, stretch)) < source->rows) {
        source->seek(source, me->row);
        raw_rows rows;
        for (size_t left = size_min(stretch, source->rows - me->row); left; left -= rows.count) {
            TRY(source->read(source, size_min(most, left), &rows));
            TRY(f->take(f, me, &rows));
            if (f->call->stops)
                return FAIL_AS(STATUS_PAUSED, "stopped");
        }
    }
    return STATUS_OK;
}

static void work(void *context, size_t thread)
{
    forecast *f = context;
    forecaster *me = &f->team[thread];
    if ((me->failure = take_stretches(f, me))) {
        f->next_row = f->frame->rows;
        snprintf(me->message, sizeof me->message, "%s", status_message());
    }
}

/* Stretches are begun in order and all are finished, so the first bad row is the one named. */
static status take_all(forecast *f, const schema *wanted)
{
    size_t threads = size_clamp(f->frame->rows, 1, f->call->threads);
    f->threads = threads > 1 ? threads_available(threads) : 1;
    f->wanted = wanted;
    TRY(ALLOCATE(&f->memory, f->team, f->threads));
    if (f->threads > 1)
        threads_run(f->threads, work, f);
    else
        work(f, 0);
    const forecaster *first = NULL;
    for (const forecaster *one = f->team; one < f->team + f->threads; one++)
        if (one->failure && (!first || one->row < first->row))
            first = one;
    return first ? FAIL_AS(first->failure, "%s", first->message) : STATUS_OK;
}

/* Adds the other threads' counts to the first one's. */
static void write_notes(const forecast *f, const command *to)
{
    const model *m = &f->handle->model;
    forecaster *all = f->team;
    size_t unknown = dataset_unknown_count(all->data);
    for (const forecaster *one = all + 1; one < all + f->threads; one++) {
        unknown += dataset_unknown_count(one->data);
        all->imputed += one->imputed;
        all->overflowed += one->overflowed;
        all->ranges.rows += one->ranges.rows;
        for (size_t value = 0; value < m->features.value_count; value++)
            all->ranges.counts[value] += one->ranges.counts[value];
    }
    note_values(to, unknown, all->imputed);
    if (all->ranges.rows)
        note_ranges(to, &all->ranges);
    if (f->deviations)
        note_error_bars(to, m);
    note_count(to, all->overflowed, "value",
               "not finite in the output: look for inputs that are missing, or far outside the "
               "training data");
}

static status warn(const forecast *f)
{
    char *lines = NULL;
    size_t size = 0;
    const command noting = {.notes = open_memstream(&lines, &size)};
    if (!noting.notes)
        return FAIL("out of memory");
    write_notes(f, &noting);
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
    if (f->deviations)
        TRY(model_check_error_bars(&f->handle->model));
    TRY(take_all(f, &f->handle->model.schema));
    return warn(f);
}

static status run_labels(void *context)
{
    forecast *f = context;
    schema labels = f->handle->model.schema;
    labels.inputs = labels.targets;
    return take_all(f, &labels);
}

static status finish(forecast *f, status (*run)(void *context))
{
    status s = call_run(f->call, run, f);
    for (size_t i = 0; f->team && i < f->threads; i++) {
        range_watch_free(&f->team[i].ranges);
        predictor_free(&f->team[i].predictor);
        dataset_close(f->team[i].data);
    }
    pool_free(&f->memory);
    return s;
}

/* Fills outputs[rows][outputs], and likewise `deviations` unless it is NULL. */
FFNN_API status ffnn_python_predict(call *c, const ffnn_model *m, frame *rows, double *outputs,
                                    double *deviations)
{
    return finish(&(forecast){c, m, rows, take_predictions, outputs, .deviations = deviations},
                  run_rows);
}

/* Fills jacobian[rows][outputs][inputs]. */
FFNN_API status ffnn_python_jacobian(call *c, const ffnn_model *m, frame *rows, double *jacobian)
{
    return finish(&(forecast){c, m, rows, take_jacobians, .results = jacobian}, run_rows);
}

/* For a frame of a classifier's one target: the output that each row's label is, or -1. */
FFNN_API status ffnn_python_classes(call *c, const ffnn_model *m, frame *labels, double *classes)
{
    return finish(&(forecast){c, m, labels, take_classes, .results = classes}, run_labels);
}
