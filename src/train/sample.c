/* A few hundred of a regression's rows, for a plot of predicted against actual. */
#include "train/sample.h"

#include <stdlib.h>
#include <string.h>

#include "cluster/cluster.h"

enum { SAMPLE_ROWS = 500, SAMPLE_TARGETS = 12, NUMBER_FLOATS = sizeof(size_t) / sizeof(float) };

/* An entry of the sample is a row's number, its slots and its encoded targets. */
static size_t entry_floats(const model *m)
{
    return NUMBER_FLOATS + m->features.slot_count + m->targets.value_count;
}

/* Counts the rows that this rank gives, and copies them if there is a place for them. */
static size_t choose_entries(const run *r, float *entries)
{
    const batches *b = &r->stepper.batches;
    size_t floats = entry_floats(&r->now.model), width = floats - NUMBER_FLOATS, count = 0;
    bool validates = r->validation_rows;
    double share = (double)SAMPLE_ROWS / (double)(validates ? r->validation_rows : b->rows);
    for (size_t i = 0; i < (validates ? r->validation.count : range_length(b->owned)); i++) {
        size_t number = validates ? r->validation.numbers[i] : b->owned.begin + i;
        if (random_unit(random_key(0, RANDOM_PLOT), number) >= share)
            continue;
        if (entries) {
            memcpy(entries + count * floats, &number, sizeof number);
            memcpy(entries + count * floats + NUMBER_FLOATS,
                   validates ? r->validation.encoded + i * width
                             : r->shard.values + i * r->shard.stride,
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

status sample_take(run *r)
{
    if (r->now.model.targets.task != TASK_REGRESSION)
        return STATUS_OK;
    size_t floats = entry_floats(&r->now.model), bytes = floats * sizeof(float);
    float *mine = NULL;
    file_image all;
    TRY(ALLOCATE(&r->memory, mine, choose_entries(r, NULL) * floats));
    TRY(cluster_join(&r->memory, mine, choose_entries(r, mine) * bytes, &all));
    if (cluster_leads()) {
        TRY(ALLOCATE(&r->memory, r->sample, all.size / sizeof(float) + PADDING));
        r->sample_rows = all.size / bytes;
        qsort(memcpy(r->sample, all.bytes, all.size), r->sample_rows, bytes, compare_entries);
    }
    pool_release(&r->memory, mine);
    pool_release(&r->memory, all.bytes);
    return STATUS_OK;
}

static json_t *target_to_json(const run *r, const prediction *job, size_t target)
{
    const model *m = &r->now.model;
    json_t *actual = json_array(), *predicted = json_array();
    for (size_t i = 0; i < job->count; i++) {
        float scaled = job->encoded[i * job->stride + m->features.slot_count + target];
        json_array_append_new(actual,
                              json_from_number(scaling_undo(&m->targets.scaling, target, scaled)));
        json_array_append_new(predicted,
                              json_from_number(job->outputs[i * m->targets.value_count + target]));
    }
    return json_pack("{s:s, s:o, s:o}", "name", m->targets.labels.items[target], "actual", actual,
                     "predicted", predicted);
}

status sample_predict(const run *r, json_t **object)
{
    const model *m = &r->now.model;
    pool scratch = {0};
    prediction job = {.count = r->sample_rows,
                      .encoded = r->sample + NUMBER_FLOATS,
                      .stride = entry_floats(m),
                      .parameters = run_best_parameters(r)};
    TRY(ALLOCATE(&scratch, job.outputs, job.count * m->targets.value_count));
    predictor_run(&r->predictor, &job);
    json_t *targets = json_array();
    for (size_t t = 0; t < size_min(m->targets.value_count, SAMPLE_TARGETS); t++)
        json_array_append_new(targets, target_to_json(r, &job, t));
    pool_free(&scratch);
    *object = json_pack("{s:s, s:o}", "rows", r->validation_rows ? "validation" : "training",
                        "targets", targets);
    return STATUS_OK;
}
