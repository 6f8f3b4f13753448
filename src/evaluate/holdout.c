/* Labelled rows that a model is scored on. */
#include "evaluate/holdout.h"

#include <stdlib.h>
#include <string.h>

#include "evaluate/output_loss.h"

static size_t raw_width(const model *m)
{
    return m->member_count || m->bars.exist ? m->features.value_count : 0;
}

size_t holdout_row_bytes(const model *m)
{
    return model_row_layout(m, false).stride * sizeof(float) +
           (m->targets.value_count + 1 + raw_width(m)) * sizeof(double) + sizeof(size_t);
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

status holdout_add(holdout *h, const raw_rows *rows, size_t i)
{
    size_t targets = h->model->targets.value_count,
           width = model_row_layout(h->model, false).stride;
    if (targets_leave_out(rows->targets + i * targets, targets, h->model->targets.may_be_partial))
        return STATUS_OK;
    TRY(RESERVE(h->encoded, h->encoded_capacity, (h->count + 1) * width + PADDING));
    TRY(RESERVE(h->truth, h->truth_capacity, (h->count + 1) * (targets + 1)));
    TRY(RESERVE(h->numbers, h->number_capacity, h->count + 1));
    h->numbers[h->count] = rows->first + i;
    TRY(encode_scored_row(h, rows, i, h->encoded + h->count * width));
    size_t inputs = raw_width(h->model);
    TRY(RESERVE(h->raw, h->raw_capacity, (h->count + 1) * inputs));
    if (inputs)
        memcpy(h->raw + h->count * inputs, rows->inputs + i * inputs, inputs * sizeof *h->raw);
    double *truth = h->truth + h->count++ * (targets + 1);
    memcpy(truth, rows->targets + i * targets, targets * sizeof *truth);
    truth[targets] = rows->weights ? rows->weights[i] : 1;
    return STATUS_OK;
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

status holdout_score(holdout *h, range rows, const predictor *p, const float *parameters,
                     metrics *m)
{
    size_t count = range_length(rows), outputs = model_outputs(h->model);
    size_t width = model_row_layout(h->model, false).stride;
    if (count == 0)
        return STATUS_OK;
    TRY(RESERVE(h->outputs, h->output_capacity, count * outputs));
    TRY(RESERVE(h->losses, h->loss_capacity, count));
    if (h->model->bars.exist)
        TRY(RESERVE(h->deviations, h->deviation_capacity, count * outputs));
    prediction job = {.count = count,
                      .raw = h->raw ? h->raw + rows.begin * h->model->features.value_count : NULL,
                      .encoded = h->encoded + rows.begin * width,
                      .stride = width,
                      .parameters = parameters,
                      .outputs = h->outputs,
                      .losses = h->losses,
                      .deviations = h->deviations};
    predictor_run(p, &job);
    if (h->model->member_count)
        TRY(output_losses(h->model, p->kernels, &job));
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
    free(h->encoded);
    free(h->truth);
    free(h->numbers);
    free(h->outputs);
    free(h->losses);
    free(h->deviations);
    free(h->raw);
    *h = (holdout){0};
}
