/* ffnn_eval: a model's metrics on labelled rows. */
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/importance_text.h"
#include "cli/meter.h"
#include "cli/metrics_text.h"
#include "cli/notes.h"
#include "cli/terminal.h"
#include "evaluate/importance.h"
#include "store/json.h"

typedef struct {
    bool json, measures_importance;
    size_t threads;
    importance importance;
    data_options reading;
} choices;

static const option eval_options[] = {
    {"json", NULL, "Print one JSON object.", .type = OPTION_FLAG, offsetof(choices, json)},
    {"weight", "NAME", "The column of row weights. By default, the one that training used.",
     .type = OPTION_TEXT, offsetof(choices, reading.weight)},
    {"threads", "N", "Default: one for each core.", .type = OPTION_COUNT,
     offsetof(choices, threads), .low = 1, .high = 4096},
    {0}};

static const option importance_options[] = {
    {"importance", NULL, "Also print how much the loss rises when each input column is shuffled.",
     .type = OPTION_FLAG, offsetof(choices, measures_importance)},
    {"split-blocks", NULL, "Shuffle each value of a block, such as x[3], by itself.",
     .type = OPTION_FLAG, offsetof(choices, importance.splits_blocks)},
    {"importance-rows", "N",
     "The rows to draw from the whole of the data. By default up to 100000, and fewer for a large "
     "model or many columns.",
     .type = OPTION_COUNT, offsetof(choices, importance.rows), .low = 2, .high = 1e12},
    {"seed", "N", "Decides which rows are drawn, and their shuffles.", .type = OPTION_COUNT,
     offsetof(choices, importance.seed), .low = 0, .high = 1e15},
    {0}};

static const option_group groups[] = {
    {"Options", eval_options, .offset = 0},
    {"Importance", importance_options, .offset = 0},
    {"Reading", data_format_options, .offset = offsetof(choices, reading)},
    {0}};

static const command eval_command = {
    .name = "ffnn_eval",
    .usage = "MODEL DATA... [options]",
    .about =
        "Print a model's metrics on labelled rows.\n"
        "MODEL is a model file, a checkpoint or a run folder. DATA is CSV, HDF5, netCDF or IDX, "
        "with the columns that the model was trained on, in any order.",
    .examples = "  ffnn_eval ffnn-run test.csv\n"
                "  ffnn_eval ffnn-run/model.h5 test.h5 --json\n"
                "  ffnn_eval ffnn-run test.csv --importance\n",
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
    importance *importance; /* or NULL */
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
        if (e->importance)
            TRY(row_sample_offer(&e->importance->sample, &e->batch));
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
        note_say(&eval_command,
                 "%s lacks '%s', which weighted the rows in training, so every row counts "
                 "the same",
                 e->paths.items[0], trained);
    if (used && !trained)
        note_say(&eval_command, "the rows are weighted by '%s', and in training they were not",
                 used);
}

static status add_importance(const evaluation *e, json_t *results)
{
    const columns *inputs = &e->model.schema.inputs;
    meter m = meter_start(stderr, isatty(STDERR_FILENO));
    progress shown = meter_progress(&m);
    json_t *measured = NULL;
    status s = importance_measure(e->importance, (size_t)omp_get_max_threads(), &shown, &measured);
    meter_clear(&m);
    TRY(s);
    if (inputs->count == 1 && inputs->width > 1 && !e->importance->splits_blocks)
        note_say(&eval_command,
                 "the only input is a block of %zu values, which is shuffled whole; "
                 "--split-blocks ranks its values",
                 inputs->width);
    return json_object_set_new(results, "importance", measured) ? FAIL("out of memory") : STATUS_OK;
}

static void print_results(json_t *results, bool as_json)
{
    if (as_json) {
        json_dumpf(results, stdout, JSON_REAL_PRECISION(JSON_FOR_PEOPLE));
        putchar('\n');
        return;
    }
    terminal_wrap_output();
    metrics_print_table(stdout, results);
    if (json_object_get(results, "importance"))
        importance_print(json_object_get(results, "importance"));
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
    if (e->importance)
        importance_start(e->importance, &e->model);
    TRY(score_rows(e));
    print_notes(e);
    json_t *results = metrics_to_json(&e->metrics);
    status s = e->importance ? add_importance(e, results) : STATUS_OK;
    if (s == STATUS_OK)
        print_results(results, c->json);
    json_decref(results);
    return s;
}

static status run(void *values, const arguments *a)
{
    choices *c = values;
    for (const option *o = importance_options; o->name && !c->measures_importance; o++)
        if (names_find(&a->given, o->name) != NAME_ABSENT)
            return REFUSE("--%s has no effect without --importance", o->name);
    if (c->threads)
        omp_set_num_threads((int)c->threads);
    evaluation e = {.importance = c->measures_importance ? &c->importance : NULL};
    status s = evaluate(&e, c, &a->operands);
    importance_free(&c->importance);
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
