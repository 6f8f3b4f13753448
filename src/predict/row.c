/* A row or a few through a whole model. */
#include "predict/row.h"

#include <math.h>
#include <string.h>

#include "predict/blend.h"
#include "predict/jacobian.h"

status row_predictor_start(row_predictor *p, const model *m, const kernels *k, pool *memory)
{
    *p = (row_predictor){.model = m, .kernels = k};
    TRY(ALLOCATE(memory, p->networks, model_network_count(m)));
    for (size_t i = 0; i < model_network_count(m); i++) {
        TRY(single_start(&p->networks[i], model_network(m, i), k, memory));
        for (int traces = 0; traces < 2; traces++)
            p->network_bytes[traces] =
                size_max(p->network_bytes[traces], single_scratch_size(&p->networks[i], traces));
    }
    return STATUS_OK;
}

/* The rows that one network takes before the next one's weights displace its own. Their blends are
 * on the caller's stack. */
static size_t turn_rows(const model *m)
{
    enum { TURN_DOUBLES = 256 };
    return size_max(TURN_DOUBLES / blend_size(m), 1);
}

/* After a network's scratch come the rows' blends, or one output's derivatives. */
size_t row_scratch_size(const row_predictor *p, bool differentiates)
{
    const model *m = p->model;
    size_t doubles = differentiates                     ? m->features.value_count
                     : m->member_count || m->bars.exist ? turn_rows(m) * blend_size(m)
                                                        : 0;
    return p->network_bytes[differentiates] + doubles * sizeof(double);
}

static void predict_alone(const single_predictor *p, const prediction *job, size_t row,
                          void *scratch)
{
    const model *m = p->model;
    row_scratch s = single_scratch(p, false, scratch);
    if (single_forward(p, prediction_row(job, row, m->features.value_count, s.wide), &s))
        targets_decode(&m->targets, s.value, 1, s.wide);
    else
        for (size_t i = 0; i < model_outputs(m); i++)
            s.wide[i] = NAN;
    prediction_deliver(job, row, model_outputs(m), s.wide);
}

/* Every network's scratch starts with room for a raw row, which going forward leaves alone. */
static void predict_blended(const row_predictor *p, const prediction *job, range rows,
                            void *scratch)
{
    const model *m = p->model;
    size_t inputs = m->features.value_count, size = blend_size(m);
    double *blends = (double *)scratch + p->network_bytes[false] / sizeof(double);
    memset(blends, 0, range_length(rows) * size * sizeof *blends);
    for (size_t i = 0; i < model_network_count(m); i++) {
        if (!blend_uses(m, i, job->deviations != NULL))
            continue;
        for (size_t row = rows.begin; row < rows.end; row++) {
            double *blend = blends + (row - rows.begin) * size;
            row_scratch s = single_scratch(&p->networks[i], false, scratch);
            if (single_forward(&p->networks[i], prediction_row(job, row, inputs, scratch), &s))
                blend_add(m, i, job, s.value, 1, blend);
            else
                blend_reject(m, blend);
        }
    }
    for (size_t row = rows.begin; row < rows.end; row++)
        blend_deliver(m, job, row, prediction_row(job, row, inputs, scratch),
                      blends + (row - rows.begin) * size);
}

void row_predict(const row_predictor *p, const prediction *job, range rows, void *scratch)
{
    size_t most = turn_rows(p->model);
    if (blend_is_needed(p->model, job))
        for (size_t row = rows.begin; row < rows.end; row += most)
            predict_blended(p, job, (range){row, size_min(row + most, rows.end)}, scratch);
    else
        for (size_t row = rows.begin; row < rows.end; row++)
            predict_alone(p->networks, job, row, scratch);
}

static void differentiate(const row_predictor *p, const prediction *job, size_t row, void *scratch)
{
    const model *m = p->model;
    size_t inputs = m->features.value_count, count = model_outputs(m) * inputs;
    double *sums = job->outputs + row * count;
    double *room = (double *)scratch + p->network_bytes[true] / sizeof(double);
    bool is_usable = true;
    memset(sums, 0, count * sizeof *sums);
    for (size_t i = 0; is_usable && i < model_network_count(m); i++) {
        row_scratch s = single_scratch(&p->networks[i], true, scratch);
        is_usable =
            !blend_uses(m, i, false) || jacobian_add(&p->networks[i], job->raw + row * inputs,
                                                     model_share(m, i), &s, room, sums);
    }
    for (size_t i = 0; !is_usable && i < count; i++)
        sums[i] = NAN;
}

void row_differentiate(const row_predictor *p, const prediction *job, range rows, void *scratch)
{
    for (size_t row = rows.begin; row < rows.end; row++)
        differentiate(p, job, row, scratch);
}
