/* A few hundred of a regression's rows, for a plot of predicted against actual. */
#include "run/plot_rows.h"

#include <stdlib.h>
#include <string.h>

enum { PLOT_ROWS = 500, PLOT_TARGETS = 12, NUMBER_FLOATS = sizeof(size_t) / sizeof(float) };

/* An entry is a row's number, and then the encoded row with no weight. */
static size_t entry_floats(const model *m)
{
    return NUMBER_FLOATS + model_row_layout(m, false).stride;
}

/* Counts the rows that this rank gives, and copies them if there is a place for them. */
static size_t choose_entries(const trainer *t, float *entries)
{
    const batch_order *b = &t->plan.order;
    const holdout *validation = &t->validation.mine;
    size_t floats = entry_floats(&t->state->model), width = floats - NUMBER_FLOATS, count = 0;
    bool validates = t->plan.validation_rows;
    double share = (double)PLOT_ROWS / (double)(validates ? t->plan.validation_rows : b->rows);
    for (size_t i = 0; i < (validates ? validation->count : range_length(b->owned)); i++) {
        size_t number = validates ? validation->numbers[i] : b->owned.begin + i;
        if (random_unit(random_key(0, RANDOM_PLOT), number) >= share)
            continue;
        if (entries) {
            memcpy(entries + count * floats, &number, sizeof number);
            memcpy(entries + count * floats + NUMBER_FLOATS,
                   validates ? validation->encoded + i * width : shard_row(&t->shard, i),
                   width * sizeof(float));
        }
        count++;
    }
    return count;
}

static int compare_entries(const void *a, const void *b)
{
    size_t first, second;
    memcpy(&first, a, sizeof first);
    memcpy(&second, b, sizeof second);
    return (first > second) - (first < second);
}

status plot_rows_take(plot_rows *p, const trainer *t)
{
    if (t->state->model.targets.task != TASK_REGRESSION)
        return STATUS_OK;
    size_t floats = entry_floats(&t->state->model), bytes = floats * sizeof(float);
    float *mine = NULL;
    byte_buffer all;
    TRY(ALLOCATE(&p->memory, mine, choose_entries(t, NULL) * floats));
    TRY(communicator_join(t->at.ranks, &p->memory, mine, choose_entries(t, mine), bytes, &all));
    if (communicator_leads(t->at.ranks)) {
        TRY(ALLOCATE(&p->memory, p->entries, all.size / sizeof(float) + PADDING));
        p->count = all.size / bytes;
        qsort(memcpy(p->entries, all.bytes, all.size), p->count, bytes, compare_entries);
    }
    pool_release(&p->memory, mine);
    pool_release(&p->memory, all.bytes);
    return STATUS_OK;
}

static json_t *target_to_json(const model *m, const prediction *job, size_t target)
{
    json_t *actual = json_array(), *predicted = json_array();
    for (size_t i = 0; i < job->count; i++) {
        float scaled = job->encoded[i * job->stride + model_row_layout(m, false).targets + target];
        if (isnan(scaled))
            continue;
        json_array_append_new(actual,
                              json_from_number(scaling_undo(&m->targets.scaling, target, scaled)));
        json_array_append_new(predicted,
                              json_from_number(job->outputs[i * m->targets.value_count + target]));
    }
    return json_pack("{s:s, s:o, s:o}", "name", m->targets.labels.items[target], "actual", actual,
                     "predicted", predicted);
}

status plot_rows_predict(const plot_rows *p, const trainer *t, json_t **object)
{
    const model *m = &t->state->model;
    pool scratch = {0};
    prediction job = {.count = p->count,
                      .encoded = p->entries + NUMBER_FLOATS,
                      .stride = entry_floats(m),
                      .parameters = state_best_parameters(t->state)};
    TRY(ALLOCATE(&scratch, job.outputs, job.count * m->targets.value_count));
    predictor_run(&t->scorer.predictor, &job);
    json_t *targets = json_array();
    for (size_t i = 0; i < size_min(m->targets.value_count, PLOT_TARGETS); i++)
        json_array_append_new(targets, target_to_json(m, &job, i));
    pool_free(&scratch);
    *object = json_pack("{s:s, s:o}", "rows", t->plan.validation_rows ? "validation" : "training",
                        "targets", targets);
    return STATUS_OK;
}
