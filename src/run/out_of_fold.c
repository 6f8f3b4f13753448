/* What a run folder keeps of the predictions out of fold. */
#include "run/out_of_fold.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS_IN_A_WRITE = 4096 };

/* A record is a row's number, its fold, its outputs, and any deviations. */
static size_t record_width(const out_of_fold *o)
{
    return 2 + model_outputs(o->model) * (1 + o->model->bars.exist);
}

static status start(void *context, const model *judged)
{
    out_of_fold *o = context;
    o->model = judged;
    TRY(plot_data_start(&o->plot, &judged->targets, o->rows, o->scores));
    prediction_layout layout = {o->path, &judged->targets, .most_rows = ROWS_IN_A_WRITE,
                                .has_deviations = judged->bars.exist, .has_folds = true};
    return communicator_leads(o->ranks) ? predictions_open(&layout, &o->file) : STATUS_OK;
}

static status take(void *context, const verdict *v)
{
    out_of_fold *o = context;
    size_t outputs = model_outputs(o->model), width = record_width(o);
    TRY(RESERVE(o->records, o->capacity, (o->count + 1) * width));
    double *record = o->records + o->count++ * width;
    record[0] = (double)v->number;
    record[1] = (double)v->fold;
    memcpy(record + 2, v->outputs, outputs * sizeof *record);
    if (v->deviations)
        memcpy(record + 2 + outputs, v->deviations, outputs * sizeof *record);
    o->fingerprint += hash_words(v->number, v->truth, o->model->targets.value_count + 1);
    return plot_data_add(&o->plot, v->number, v->truth, v->outputs, v->deviations, v->weight);
}

static status write_records(const out_of_fold *o, const double *records, size_t count,
                            pool *scratch)
{
    size_t outputs = model_outputs(o->model), width = record_width(o);
    double *values = NULL, *deviations = NULL;
    int64_t rows[ROWS_IN_A_WRITE], folds[ROWS_IN_A_WRITE];
    TRY(ALLOCATE(scratch, values, size_min(count, ROWS_IN_A_WRITE) * outputs + 1));
    TRY(ALLOCATE(scratch, deviations, size_min(count, ROWS_IN_A_WRITE) * outputs + 1));
    for (size_t first = 0; first < count; first += ROWS_IN_A_WRITE) {
        size_t taken = size_min(ROWS_IN_A_WRITE, count - first);
        for (size_t i = 0; i < taken; i++, records += width) {
            rows[i] = (int64_t)records[0];
            folds[i] = (int64_t)records[1] + 1;
            memcpy(values + i * outputs, records + 2, outputs * sizeof *values);
            memcpy(deviations + i * outputs, records + 2 + outputs,
                   (width - 2 - outputs) * sizeof *values);
        }
        TRY(predictions_write(o->file, &(raw_rows){.count = taken}, values,
                              o->model->bars.exist ? deviations : NULL));
        TRY(predictions_write_folds(o->file, rows, folds, taken));
    }
    return STATUS_OK;
}

static status end_round(void *context)
{
    out_of_fold *o = context;
    size_t bytes = record_width(o) * sizeof *o->records;
    pool scratch = {0};
    byte_buffer all;
    status s = communicator_join(o->ranks, &scratch, o->records, o->count, bytes, &all);
    if (s == STATUS_OK && o->file)
        s = write_records(o, (const double *)(void *)all.bytes, all.size / bytes, &scratch);
    pool_free(&scratch);
    o->count = 0;
    return s;
}

verdict_watcher out_of_fold_watcher(out_of_fold *o)
{
    return (verdict_watcher){start, {take, o}, end_round};
}

status out_of_fold_finish(out_of_fold *o, json_t **sample)
{
    TRY(communicator_sum_words(o->ranks, &o->fingerprint, 1));
    TRY(plot_data_finish(&o->plot, o->ranks, "validation", sample));
    return o->file ? predictions_commit(o->file) : STATUS_OK;
}

void out_of_fold_free(out_of_fold *o)
{
    predictions_close(o->file);
    plot_data_free(&o->plot);
    free(o->records);
}
