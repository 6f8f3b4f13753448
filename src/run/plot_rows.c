/* What the report needs of one trainer's rows. */
#include "run/plot_rows.h"

#include <inttypes.h>
#include <string.h>

#include "run/plot_data.h"

enum { NUMBER_FLOATS = sizeof(size_t) / sizeof(float) };

/* Error bars widen with a raw row's distance from the training ranges. */
static size_t raw_bytes(const trainer *t)
{
    const model *m = &t->state->model;
    return m->bars.exist && t->plan.validation_rows ? m->features.value_count * sizeof(double) : 0;
}

/* An entry is a row's number, the encoded row with no weight, and then the raw row if needed. */
static size_t raw_offset(const trainer *t)
{
    return NUMBER_FLOATS + model_row_layout(&t->state->model, false).stride;
}

static size_t entry_floats(const trainer *t)
{
    return raw_offset(t) + raw_bytes(t) / sizeof(float);
}

static size_t entry_number(const float *entry)
{
    size_t number;
    memcpy(&number, entry, sizeof number);
    return number;
}

static size_t all_rows(const trainer *t)
{
    return t->plan.validation_rows ? t->plan.validation_rows : t->plan.order.rows;
}

/* Counts the rows that this rank gives, and copies them if there is a place for them. That has room
 * for a whole row of the shard past its end. */
static status choose_entries(const trainer *t, float *entries, size_t *count)
{
    const batch_order *b = &t->plan.order;
    const holdout *validation = &t->validation.mine;
    size_t floats = entry_floats(t), width = raw_offset(t) - NUMBER_FLOATS;
    bool validates = t->plan.validation_rows;
    *count = 0;
    for (size_t i = 0; i < (validates ? validation->count : range_length(b->owned)); i++) {
        holdout_pass_by(validation, i);
        size_t number = validates ? validation->numbers[i] : b->owned.begin + i;
        if (!plot_data_shows_row(number, all_rows(t)) ||
            (validates && holdout_weight(validation, i) == 0))
            continue;
        float *entry = entries ? entries + *count * floats : NULL;
        ++*count;
        if (!entry)
            continue;
        memcpy(entry, &number, sizeof number);
        if (validates)
            memcpy(entry + NUMBER_FLOATS, validation->encoded + i * width, width * sizeof(float));
        else
            TRY(shard_copy_row(&t->shard, i, entry + NUMBER_FLOATS));
        if (raw_bytes(t))
            memcpy(entry + raw_offset(t), (char *)validation->raw + i * raw_bytes(t), raw_bytes(t));
    }
    return STATUS_OK;
}

/* A sum, so that it does not matter which rank has which row. */
static status take_fingerprint(plot_rows *p, const trainer *t)
{
    const holdout *h = &t->validation.mine;
    size_t words = t->state->model.targets.value_count + 1;
    p->fingerprint = 0;
    for (size_t i = 0; i < h->count; i++) {
        holdout_pass_by(h, i);
        p->fingerprint += hash_words(h->numbers[i], holdout_truth(h, i), words);
    }
    return communicator_sum_words(t->at.ranks, &p->fingerprint, 1);
}

status plot_rows_take(plot_rows *p, const trainer *t)
{
    TRY(take_fingerprint(p, t));
    if (t->state->model.targets.task != TASK_REGRESSION)
        return STATUS_OK;
    size_t floats = entry_floats(t), bytes = floats * sizeof(float);
    float *mine = NULL;
    byte_buffer all;
    size_t count = 0;
    TRY(choose_entries(t, NULL, &count));
    TRY(ALLOCATE(&p->memory, mine, count * floats + t->shard.layout.stride));
    TRY(choose_entries(t, mine, &count));
    TRY(communicator_join(t->at.ranks, &p->memory, mine, count, bytes, &all));
    if (communicator_leads(t->at.ranks)) {
        TRY(ALLOCATE(&p->memory, p->entries, all.size / sizeof(float) + PADDING));
        p->count = all.size / bytes;
        memcpy(p->entries, all.bytes, all.size);
    }
    pool_release(&p->memory, mine);
    pool_release(&p->memory, all.bytes);
    return STATUS_OK;
}

/* The model that the validation metrics are of. After a refit, the best has learnt those rows. */
static const float *judged_parameters(const train_state *state)
{
    return state->refit_step && state_has_validated(state) ? state->best
                                                           : state_best_parameters(state);
}

static void add_scored_rows(void *context, const holdout *h, range rows)
{
    curves *c = context;
    for (size_t i = 0, row = rows.begin; row < rows.end; i++, row++)
        curves_add(c, h->outputs + i * c->targets->labels.count, holdout_truth(h, row),
                   holdout_weight(h, row));
}

bool plot_rows_apply(const trainer *t)
{
    return t->state->model.targets.task == TASK_REGRESSION || t->plan.validation_rows ||
           t->test.totals.rows;
}

status plot_rows_trace(plot_rows *p, trainer *t)
{
    const target_coder *targets = &t->state->model.targets;
    bool validates = t->plan.validation_rows, complete = false;
    if (targets->task == TASK_REGRESSION || !plot_rows_apply(t))
        return STATUS_OK;
    plot_data data;
    status s = plot_data_start(&data, targets, 0, NULL);
    if (s == STATUS_OK)
        s = scorer_run(&t->scorer, validates ? &t->validation.mine : &t->test.mine,
                       judged_parameters(t->state), &(inspector){add_scored_rows, &data.curves},
                       &complete);
    if (s == STATUS_OK && complete)
        s = plot_data_finish(&data, t->at.ranks, validates ? "validation" : "test", &p->curves);
    plot_data_free(&data);
    return s;
}

static status copy_raw_rows(const plot_rows *p, const trainer *t, pool *memory, const double **rows)
{
    size_t inputs = t->state->model.features.value_count;
    double *raw = NULL;
    TRY(ALLOCATE(memory, raw, p->count * inputs));
    for (size_t i = 0; i < p->count; i++)
        memcpy(raw + i * inputs, p->entries + i * entry_floats(t) + raw_offset(t), raw_bytes(t));
    *rows = raw;
    return STATUS_OK;
}

static status add_entries(const plot_rows *p, const trainer *t, pool *scratch, plot_data *data)
{
    const model *m = &t->state->model;
    size_t width = m->targets.value_count;
    double *truth = NULL;
    prediction job = {.count = p->count,
                      .encoded = p->entries + NUMBER_FLOATS,
                      .stride = entry_floats(t),
                      .parameters = judged_parameters(t->state)};
    TRY(ALLOCATE(scratch, job.outputs, job.count * width));
    if (raw_bytes(t))
        TRY(copy_raw_rows(p, t, scratch, &job.raw));
    prediction bars = job; /* which are scaled for the best model, also after a refit */
    bars.parameters = state_best_parameters(t->state);
    if (m->bars.exist) {
        TRY(ALLOCATE(scratch, bars.deviations, job.count * width));
        predictor_run(&t->scorer.predictor, &bars);
    }
    TRY(ALLOCATE(scratch, truth, width));
    predictor_run(&t->scorer.predictor, &job);
    for (size_t i = 0; i < job.count; i++) {
        const float *scaled = job.encoded + i * job.stride + model_row_layout(m, false).targets;
        for (size_t k = 0; k < width; k++)
            truth[k] = isnan(scaled[k]) ? NAN : scaling_undo(&m->targets.scaling, k, scaled[k]);
        TRY(plot_data_add(data, entry_number(p->entries + i * job.stride), truth,
                          job.outputs + i * width,
                          m->bars.exist ? bars.deviations + i * width : NULL, 1));
    }
    return STATUS_OK;
}

status plot_rows_describe(const plot_rows *p, const trainer *t, json_t **object)
{
    *object = json_incref(p->curves);
    if (!p->entries)
        return STATUS_OK;
    communicator alone = communicator_alone((stop_source){0});
    pool scratch = {0};
    plot_data data;
    status s = plot_data_start(&data, &t->state->model.targets, all_rows(t),
                               state_validation_metrics(t->state));
    if (s == STATUS_OK)
        s = add_entries(p, t, &scratch, &data);
    if (s == STATUS_OK)
        s = plot_data_finish(&data, &alone, t->plan.validation_rows ? "validation" : "training",
                             object);
    plot_data_free(&data);
    pool_free(&scratch);
    return s;
}

json_t *plot_rows_fingerprint(uint64_t fingerprint)
{
    return fingerprint ? json_sprintf("%016" PRIx64, fingerprint) : NULL;
}

void plot_rows_free(plot_rows *p)
{
    json_decref(p->curves);
    pool_free(&p->memory);
}
