/* ffnn_eval: a model's metrics on labelled rows. */
#include <omp.h>
#include <string.h>

#include "cli/command.h"
#include "cli/metrics_text.h"
#include "cli/notes.h"
#include "evaluate/holdout.h"
#include "store/json.h"

typedef struct {
    bool json;
    data_options reading;
} choices;

static const option eval_options[] = {
    {"json", NULL, "Print one JSON object.", .type = OPTION_FLAG, offsetof(choices, json)},
    {"weight", "NAME", "The column of row weights. By default, the one that training used.",
     .type = OPTION_TEXT, offsetof(choices, reading.weight)},
    {0}};

static const option_group groups[] = {
    {"Options", eval_options, .offset = 0},
    {"Reading", data_format_options, .offset = offsetof(choices, reading)},
    {0}};

static const command eval_command = {
    .name = "ffnn_eval",
    .usage = "MODEL DATA... [options]",
    .about =
        "Print a model's metrics on labelled rows.\n\n"
        "MODEL is a model file, a checkpoint or a run folder. DATA is CSV, HDF5, netCDF or IDX,\n"
        "with the columns that the model was trained on, in any order.",
    .examples = "  ffnn_eval ffnn-run test.csv\n"
                "  ffnn_eval ffnn-run/model.h5 test.h5 --json\n",
    .groups = groups,
};

/* Rows are scored in batches this large, however the file hands them out. */
enum { BATCH_ROWS = 2048 };

typedef struct {
    model model;
    names paths;
    dataset *dataset;
    predictor predictor;
    range_watch ranges;
    holdout batch;
    metrics metrics;
    size_t rows, scored;
} evaluation;

static status score_rows(evaluation *e)
{
    row_source *source = dataset_source(e->dataset);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, BATCH_ROWS, &rows));
        for (size_t i = 0; i < rows.count; i++)
            TRY(holdout_add(&e->batch, &rows, i));
        range_watch_add(&e->ranges, rows.inputs, rows.count);
        e->rows += rows.count;
        if (rows.count && e->batch.count < BATCH_ROWS)
            continue;
        if (!e->predictor.model)
            TRY(predictor_start(&e->predictor, &e->model, kernels_best(),
                                (size_t)omp_get_max_threads(), e->batch.count));
        TRY(holdout_score(&e->batch, (range){0, e->batch.count}, &e->predictor, NULL, &e->metrics));
        e->scored += e->batch.count;
        e->batch.count = 0;
    }
    return holdout_check_labels(&e->model, e->paths.items[0], e->scored, e->batch.new_labels);
}

static void print_notes(const evaluation *e)
{
    note_reading(&eval_command, e->dataset, e->batch.unusable);
    note_count(&eval_command, e->rows - e->scored, "row", "left out for a missing target");
    note_count(&eval_command, e->batch.new_labels, "label",
               "unseen in training, and counted as wrong");
    note_ranges(&eval_command, &e->ranges);
    note_error_bars(&eval_command, &e->model);
    const char *trained = e->model.weight_name, *used = dataset_source(e->dataset)->weight_name;
    if (trained && !used)
        fprintf(stderr,
                "%s: note: %s lacks '%s', which weighted the rows in training, so every row counts "
                "the same\n",
                eval_command.name, e->paths.items[0], trained);
    if (used && !trained)
        fprintf(stderr, "%s: note: the rows are weighted by '%s', and in training they were not\n",
                eval_command.name, used);
}

static status evaluate(evaluation *e, const choices *c, const names *operands)
{
    if (operands->count < 2)
        return REFUSE("give a model and a data file, as in 'ffnn_eval ffnn-run test.csv'");
    TRY(model_load(&e->model, operands->items[0]));
    for (size_t i = 1; i < operands->count; i++)
        TRY(names_add(&e->paths, operands->items[i]));
    TRY(dataset_open_as(&e->paths, &c->reading, &e->model.schema, e->model.weight_name,
                        &e->dataset));
    TRY(range_watch_start(&e->ranges, &e->model));
    e->batch.model = &e->model;
    e->batch.takes_new_labels = true;
    if (e->model.targets.task == TASK_CLASSIFICATION && e->model.targets.value_count == 1)
        dataset_accept_new_labels(e->dataset);
    TRY(metrics_start(&e->metrics, &e->model.targets));
    TRY(score_rows(e));
    print_notes(e);
    json_t *metrics = metrics_to_json(&e->metrics);
    if (c->json) {
        json_dumpf(metrics, stdout, JSON_REAL_PRECISION(JSON_FOR_PEOPLE));
        putchar('\n');
    } else {
        metrics_print_table(stdout, metrics);
    }
    json_decref(metrics);
    return STATUS_OK;
}

static status run(void *values, const arguments *a)
{
    evaluation e = {0};
    status s = evaluate(&e, values, &a->operands);
    metrics_free(&e.metrics);
    holdout_free(&e.batch);
    range_watch_free(&e.ranges);
    predictor_free(&e.predictor);
    dataset_close(e.dataset);
    names_free(&e.paths);
    model_free(&e.model);
    return s;
}

int main(int argc, char **argv)
{
    choices c = {0};
    return command_main(&eval_command, argc, argv, &c, run);
}
