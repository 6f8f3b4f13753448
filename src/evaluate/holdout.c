/* Labelled rows that a model is scored on. */
#include "evaluate/holdout.h"

#include <stdlib.h>
#include <string.h>

#include "evaluate/output_loss.h"

enum { STRETCH_BYTES = 8 << 20 };

static size_t raw_width(const model *m)
{
    return m->member_count || m->bars.exist ? m->features.value_count : 0;
}

size_t holdout_part_bytes(const model *m, size_t part)
{
    const size_t bytes[] = {[HOLDOUT_ENCODED] = model_row_layout(m, false).stride * sizeof(float),
                            [HOLDOUT_TRUTH] = (m->targets.value_count + 1) * sizeof(double),
                            [HOLDOUT_NUMBERS] = sizeof(size_t),
                            [HOLDOUT_RAW] = raw_width(m) * sizeof(double)};
    return bytes[part];
}

size_t holdout_row_bytes(const model *m)
{
    size_t bytes = 0;
    for (size_t part = 0; part < HOLDOUT_PARTS; part++)
        bytes += holdout_part_bytes(m, part);
    return bytes;
}

status encode_labelled_row(const model *m, const raw_rows *rows, size_t i, float *encoded,
                           size_t *unusable)
{
    *unusable +=
        featuriser_encode(&m->features, rows->inputs + i * m->features.value_count, encoded);
    status s = targets_encode(&m->targets, rows->targets + i * m->targets.value_count,
                              encoded + model_row_layout(m, false).targets);
    return raw_rows_blame(rows, i, s);
}

/* A new label is encoded as the first class, and the metrics pass over the loss of that. */
static status encode_scored_row(holdout *h, const raw_rows *rows, size_t i, float *encoded)
{
    const target_coder *t = &h->model->targets;
    if (!h->takes_new_labels || t->task != TASK_CLASSIFICATION || t->value_count > 1 ||
        targets_class(t, rows->targets + i) != NAME_ABSENT)
        return encode_labelled_row(h->model, rows, i, encoded, &h->unusable);
    h->new_labels += !rows->weights || rows->weights[i] != 0;
    raw_rows relabelled = {rows->first + i, 1, rows->inputs + i * h->model->schema.inputs.width,
                           t->classes, .source = rows->source};
    return encode_labelled_row(h->model, &relabelled, 0, encoded, &h->unusable);
}

status holdout_reserve(holdout *h, size_t rows)
{
    const model *m = h->model;
    const char *folder = rows * holdout_row_bytes(m) > h->most_bytes ? h->spill_folder : NULL;
    status s = STATUS_OK;
    for (size_t i = 0; !s && i < HOLDOUT_PARTS; i++)
        s = scratch_array_reserve(
            &h->stores[i], rows * holdout_part_bytes(m, i) + PADDING * sizeof(float), folder);
    h->encoded = h->stores[HOLDOUT_ENCODED].bytes;
    h->truth = h->stores[HOLDOUT_TRUTH].bytes;
    h->numbers = h->stores[HOLDOUT_NUMBERS].bytes;
    h->raw = raw_width(m) ? h->stores[HOLDOUT_RAW].bytes : NULL;
    return s;
}

size_t holdout_stretch(const holdout *h)
{
    return h->stores[0].is_mapped
               ? size_max(size_min(h->most_bytes, STRETCH_BYTES) / holdout_row_bytes(h->model), 1)
               : SIZE_MAX;
}

void holdout_rest(const holdout *h)
{
    for (size_t i = 0; i < COUNT_OF(h->stores); i++)
        scratch_array_rest(&h->stores[i]);
}

void holdout_pass_by(const holdout *h, size_t row)
{
    if (h->stores[0].is_mapped && row % holdout_stretch(h) == 0)
        holdout_rest(h);
}

status holdout_add(holdout *h, const raw_rows *rows, size_t i)
{
    size_t targets = h->model->targets.value_count,
           width = model_row_layout(h->model, false).stride;
    if (targets_leave_out(rows->targets + i * targets, targets, h->model->targets.may_be_partial))
        return STATUS_OK;
    TRY(holdout_reserve(h, h->count + 1));
    holdout_pass_by(h, h->count);
    h->numbers[h->count] = rows->first + i;
    TRY(encode_scored_row(h, rows, i, h->encoded + h->count * width));
    size_t inputs = raw_width(h->model);
    if (inputs)
        memcpy(h->raw + h->count * inputs, rows->inputs + i * inputs, inputs * sizeof *h->raw);
    double *truth = h->truth + h->count++ * (targets + 1);
    memcpy(truth, rows->targets + i * targets, targets * sizeof *truth);
    truth[targets] = rows->weights ? rows->weights[i] : 1;
    return STATUS_OK;
}

void holdout_copy_row(holdout *h, size_t place, const holdout *from, size_t row)
{
    for (size_t part = 0; part < HOLDOUT_PARTS; part++) {
        size_t bytes = holdout_part_bytes(h->model, part);
        memcpy((char *)h->stores[part].bytes + place * bytes,
               (const char *)from->stores[part].bytes + row * bytes, bytes);
    }
}

double holdout_class_weight(const holdout *h, size_t row)
{
    const target_coder *t = &h->model->targets;
    size_t class =
        t->task == TASK_CLASSIFICATION ? targets_class(t, holdout_truth(h, row)) : NAME_ABSENT;
    return class == NAME_ABSENT ? 1 : t->class_weights[class];
}

status holdout_check_labels(const model *m, const char *name, size_t rows, size_t new_labels)
{
    if (!rows)
        return REFUSE("%s has no row with a target", name);
    if (new_labels == rows)
        return REFUSE("no label in %s is one of the model's classes, which are: %s", name,
                      names_describe(&m->targets.labels, 20).text);
    return STATUS_OK;
}

status holdout_predict(holdout *h, range rows, const predictor *p, const float *parameters,
                       bool with_deviations)
{
    size_t count = range_length(rows), outputs = model_outputs(h->model);
    size_t width = model_row_layout(h->model, false).stride;
    if (count == 0)
        return STATUS_OK;
    TRY(RESERVE(h->outputs, h->output_capacity, count * outputs));
    TRY(RESERVE(h->losses, h->loss_capacity, count));
    if (with_deviations)
        TRY(RESERVE(h->deviations, h->deviation_capacity, count * outputs));
    prediction job = {.count = count,
                      .raw = h->raw ? h->raw + rows.begin * h->model->features.value_count : NULL,
                      .encoded = h->encoded + rows.begin * width,
                      .stride = width,
                      .parameters = parameters,
                      .outputs = h->outputs,
                      .losses = h->losses,
                      .deviations = with_deviations ? h->deviations : NULL};
    predictor_run(p, &job);
    return h->model->member_count ? output_losses(h->model, p->kernels, &job) : STATUS_OK;
}

status holdout_score(holdout *h, range rows, const predictor *p, const float *parameters,
                     metrics *m)
{
    size_t count = range_length(rows), outputs = model_outputs(h->model);
    TRY(holdout_predict(h, rows, p, parameters, h->model->bars.exist));
    for (size_t i = 0, row = rows.begin; i < count; i++, row++) {
        const double *output = h->outputs + i * outputs, *truth = holdout_truth(h, row);
        TRY(metrics_add(m, output, truth, holdout_weight(h, row), h->losses[i]));
        if (h->deviations)
            metrics_add_deviations(m, output, h->deviations + i * outputs, truth,
                                   holdout_weight(h, row));
    }
    return STATUS_OK;
}

void holdout_free(holdout *h)
{
    for (size_t i = 0; i < COUNT_OF(h->stores); i++)
        scratch_array_free(&h->stores[i]);
    free(h->outputs);
    free(h->losses);
    free(h->deviations);
    *h = (holdout){0};
}
