/* ffnn_predict: runs a model on raw rows, and writes what it predicts. */
#include <math.h>
#include <omp.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/meter.h"
#include "cli/notes.h"
#include "evaluate/predictions.h"
#include "predict/predictor.h"

enum { OUTPUTS_AT_ONCE = 128 << 10, MOST_ROWS_AT_ONCE = 16384 };

typedef struct {
    char *output;
    names keep;
    bool deviations;
    size_t threads;
    data_options data;
} settings;

static const option own_options[] = {
    {"output", "FILE",
     "Where to write: a .csv, .tsv, .h5 or .nc file. Default: CSV on standard output.", OPTION_TEXT,
     .offset = offsetof(settings, output), .letter = 'o'},
    {"keep", "NAME,..",
     "Columns to copy into the output, such as an identifier. A NAME may be a glob.", OPTION_LIST,
     .offset = offsetof(settings, keep)},
    {"std", NULL, "Add each target's standard deviation, from a model with error bars.",
     OPTION_FLAG, .offset = offsetof(settings, deviations)},
    {"features", "NAME", "The HDF5 dataset to use for a model with one input, such as x_test.",
     OPTION_LIST, .offset = offsetof(settings, data.features)},
    {"threads", "N", "Default: one for each core.", OPTION_COUNT,
     .offset = offsetof(settings, threads), .low = 1, .high = 4096},
    {0},
};

static const command predict = {
    .name = "ffnn_predict",
    .usage = "MODEL DATA... [options]",
    .about =
        "Predicts from raw rows, in their order, and in the target's own units or labels. "
        "MODEL is a model file, a checkpoint or a run folder. DATA is CSV, HDF5, netCDF or IDX; "
        "its columns are matched to the model's by name, and any others are ignored.",
    .examples = "  ffnn_predict ffnn-run new.csv --keep id -o predictions.csv\n"
                "  ffnn_predict ffnn-run/model.h5 test.h5 -o predictions.h5\n",
    .groups =
        (const option_group[]){{"Options", own_options, .offset = 0},
                               {"Reading", data_format_options, .offset = offsetof(settings, data)},
                               {0}},
};

typedef struct {
    const settings *settings;
    const char *model_path;
    names paths;
    model model;
    dataset *data;
    predictor predictor;
    range_watch ranges;
    predictions *writer;
    meter meter;
    size_t most_rows, imputed, overflowed;
    double *outputs, *deviations; /* the latter is NULL without --std */
    pool memory;
} forecast;

static status protect_inputs(forecast *f)
{
    const char *output = f->settings->output ? f->settings->output : "/dev/stdout";
    const char *labels = f->settings->data.labels;
    bool is_input = file_same(output, f->model_path) || (labels && file_same(output, labels));
    for (size_t i = 0; i < f->paths.count; i++)
        is_input |= file_same(output, f->paths.items[i]) && !isatty(STDOUT_FILENO);
    return is_input ? REFUSE("the output %s is also an input; name another file", output)
                    : STATUS_OK;
}

static status start(forecast *f, const names *operands)
{
    const settings *s = f->settings;
    TRY(model_locate(&f->memory, operands->items[0], &f->model_path));
    for (size_t i = 1; i < operands->count; i++)
        TRY(names_add(&f->paths, operands->items[i]));
    TRY(protect_inputs(f));
    TRY(model_load(&f->model, f->model_path));
    if (s->deviations)
        TRY(model_check_error_bars(&f->model));
    data_options reading = s->data;
    reading.needs_grid = predictions_need_grid(s->output);
    TRY(dataset_open_keeping(&f->paths, &reading, &f->model.schema, &s->keep, &f->data));
    TRY(range_watch_start(&f->ranges, &f->model));
    size_t width = f->model.targets.labels.count;
    f->most_rows = size_clamp(OUTPUTS_AT_ONCE / width, 1, MOST_ROWS_AT_ONCE);
    TRY(ALLOCATE(&f->memory, f->outputs, f->most_rows * width));
    if (s->deviations)
        TRY(ALLOCATE(&f->memory, f->deviations, f->most_rows * width));
    TRY(predictor_start_for(&f->predictor, &f->model, kernels_best(), (size_t)omp_get_max_threads(),
                            &(prediction){f->most_rows, .deviations = f->deviations}));
    const char *path = s->output && strcmp(s->output, "-") != 0 ? s->output : NULL;
    prediction_layout layout = {path,         &f->model.targets,
                                f->data,      dataset_kept_count(f->data),
                                f->most_rows, .has_deviations = s->deviations};
    return predictions_open(&layout, &f->writer);
}

static status predict_all(forecast *f)
{
    row_source *source = dataset_source(f->data);
    for (raw_rows rows;;) {
        TRY(source->read(source, f->most_rows, &rows));
        if (!rows.count)
            return predictions_commit(f->writer);
        prediction batch = {.count = rows.count,
                            .raw = rows.inputs,
                            .outputs = f->outputs,
                            .deviations = f->deviations};
        range_watch_add(&f->ranges, rows.inputs, rows.count);
        f->imputed += predictor_run(&f->predictor, &batch);
        for (size_t i = 0; i < rows.count * f->model.targets.labels.count; i++)
            f->overflowed +=
                !isfinite(f->outputs[i]) || (f->deviations && !isfinite(f->deviations[i]));
        TRY(predictions_write(f->writer, &rows, f->outputs, f->deviations));
        meter_show(&f->meter, "predicting", dataset_fraction(f->data));
    }
}

static void print_notes(const forecast *f)
{
    note_reading(&predict, f->data, f->imputed);
    note_ranges(&predict, &f->ranges);
    if (f->deviations)
        note_error_bars(&predict, &f->model);
    note_count(&predict, f->overflowed, "value",
               "not finite in the output: look for inputs far outside the training data");
}

static status run(void *values, const arguments *a)
{
    const settings *s = values;
    if (a->operands.count < 2)
        return REFUSE("name a model and the data, as in: ffnn_predict ffnn-run new.csv");
    if (s->threads)
        omp_set_num_threads((int)s->threads);
    bool rows_fill_the_screen = !s->output && isatty(STDOUT_FILENO);
    forecast f = {s, .meter =
                         meter_start(rows_fill_the_screen ? NULL : stderr, isatty(STDERR_FILENO))};
    status result = start(&f, &a->operands);
    if (result == STATUS_OK)
        result = predict_all(&f);
    meter_clear(&f.meter);
    if (result == STATUS_OK)
        print_notes(&f);
    predictions_close(f.writer);
    range_watch_free(&f.ranges);
    predictor_free(&f.predictor);
    dataset_close(f.data);
    model_free(&f.model);
    names_free(&f.paths);
    pool_free(&f.memory);
    return result;
}

int main(int argc, char **argv)
{
    return command_main(&predict, argc, argv, &(settings){0}, run);
}
