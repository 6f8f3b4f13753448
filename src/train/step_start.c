/* Setting up a stepper: all that steps need is allocated here. */
#include "train/step.h"

#include <omp.h>
#include <string.h>

double stepper_bytes(const network *n, const settings *s, size_t rank_rows)
{
    division d = team_divide(n, rank_rows);
    double arrays = (double)d.slabs + (s->optimizer == OPTIMIZER_MUON ? 11 : 6);
    double activations = (double)n->unit_count * (double)round_up(d.pass_rows, PADDING);
    return sizeof(float) * (arrays * (double)n->parameter_count + 4 * activations);
}

static status allocate_rounded(stepper *s, rounded_weights **rounded)
{
    const network *n = &s->model->network;
    TRY(ALLOCATE(&s->memory, *rounded, n->layer_count));
    for (size_t i = s->rounding == ROUNDING_ALL ? 0 : 1; i < n->layer_count; i++) {
        size_t words = divide_up(n->layers[i].outputs, 2) * n->layers[i].stride;
        TRY(ALLOCATE(&s->memory, (*rounded)[i].along_inputs, words));
        if (i > 0)
            TRY(ALLOCATE(&s->memory, (*rounded)[i].along_outputs, words));
    }
    return STATUS_OK;
}

static status allocate_passes(stepper *s)
{
    rounded_weights *rounded = NULL;
    if (s->rounding != ROUNDING_NONE)
        TRY(allocate_rounded(s, &rounded));
    TRY(ALLOCATE(&s->memory, s->passes, s->crews));
    for (pass *p = s->passes; p < s->passes + s->crews; p++) {
        *p = (pass){.kernels = s->kernels,
                    .network = &s->model->network,
                    .features = &s->model->features,
                    .purpose = PASS_TRAIN,
                    .capacity = s->division.pass_rows,
                    .width = pass_panel_width(s->kernels, s->division.pass_rows),
                    .target_count = targets_slot_count(&s->model->targets),
                    .rounded = rounded,
                    .dropout = (float)s->settings->dropout};
        TRY(pass_allocate(p, &s->memory));
    }
    return STATUS_OK;
}

static status allocate(stepper *s)
{
    size_t count = s->model->network.parameter_count;
    TRY(allocate_passes(s));
    TRY(batches_allocate(&s->batches, &s->memory));
    s->sum_count = SUM_GRADIENT + round_up(count, NORM_ROW);
    TRY(ALLOCATE(&s->memory, s->total, s->sum_count));
    s->sums = s->total;
    if (s->division.slabs > 1) /* a crew with no slab left to take sums blanks into a spare one */
        TRY(ALLOCATE(&s->memory, s->sums, round_up(s->division.slabs, s->crews) * s->sum_count));
    TRY(ALLOCATE(&s->memory, s->strips, s->threads * STRIP_ROWS * STRIP_STRIDE));
    optimiser *o = &s->optimiser;
    *o = (optimiser){s->settings, s->passes, .gradient = s->total + SUM_GRADIENT};
    TRY(ALLOCATE(&s->memory, o->weights.parameters, count));
    TRY(ALLOCATE(&s->memory, o->weights.first, count));
    TRY(ALLOCATE(&s->memory, o->weights.second, count));
    TRY(ALLOCATE(&s->memory, o->weights.average, count));
    return optimiser_allocate(o, &s->memory);
}

static void copy_span(float *to, const float *from, range span)
{
    if (from)
        memcpy(to + span.begin, from + span.begin, range_length(span) * sizeof *to);
}

static void take_weights(const stepper *s, weights from, member me)
{
    const network *n = &s->model->network;
    const weights *to = &s->optimiser.weights;
    for (size_t i = 0; i < n->layer_count; i++) {
        copy_span(to->parameters, from.parameters, team_span(n, i, me));
        copy_span(to->first, from.first, team_span(n, i, me));
        copy_span(to->second, from.second, team_span(n, i, me));
        copy_span(to->average, from.average, team_span(n, i, me));
    }
    team_wait(me);
    for (size_t i = 0; i < n->layer_count; i++)
        optimiser_round_piece(&s->optimiser, i, team_piece(s->passes, i, me));
}

status stepper_start(stepper *s, weights from)
{
    s->threads = size_min(s->threads, (size_t)omp_get_thread_limit());
    s->division = team_divide(&s->model->network, range_length(s->batches.lanes));
    s->crews = team_crew_count(&s->division, s->threads);
    s->objective = s->model->objective;
    s->objective.smoothing = (float)s->settings->label_smoothing;
    s->shuffled_epoch = SIZE_MAX;
    TRY(allocate(s));
#pragma omp parallel num_threads(s->threads)
    take_weights(s, from, (member){(size_t)omp_get_thread_num(), s->threads});
    return STATUS_OK;
}

void stepper_free(stepper *s)
{
    pool_free(&s->memory);
}
