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

/* The backward product reads a transposed copy a tenth faster, which repays keeping one from
 * about this many rows in a step. The first layer has no backward product. */
enum { ROWS_TO_TRANSPOSE = 512 };

static status allocate_copies(stepper *s, size_t i, weight_copies *c)
{
    const layer *l = &s->model->network.layers[i];
    if (s->rounding == ROUNDING_ALL || (s->rounding == ROUNDING_AFTER_FIRST && i > 0)) {
        size_t words = divide_up(l->outputs, 2) * l->stride;
        TRY(ALLOCATE(&s->memory, c->along_inputs, words));
        return i > 0 ? ALLOCATE(&s->memory, c->along_outputs, words) : STATUS_OK;
    }
    if (i == 0 || range_length(s->batches.lanes) < ROWS_TO_TRANSPOSE)
        return STATUS_OK;
    c->transposed = matrix_by_rows(NULL, padded_stride(l->outputs));
    return ALLOCATE(&s->memory, c->transposed.data,
                    round_up(l->inputs, PADDING) * c->transposed.row_stride);
}

static status allocate_passes(stepper *s)
{
    weight_copies *copies = NULL;
    TRY(ALLOCATE(&s->memory, copies, s->model->network.layer_count));
    for (size_t i = 0; i < s->model->network.layer_count; i++)
        TRY(allocate_copies(s, i, &copies[i]));
    TRY(ALLOCATE(&s->memory, s->passes, s->crews));
    TRY(ALLOCATE(&s->memory, s->pass_memory, s->crews));
    for (pass *p = s->passes; p < s->passes + s->crews; p++) {
        *p = (pass){.kernels = s->kernels,
                    .network = &s->model->network,
                    .features = &s->model->features,
                    .purpose = PASS_TRAIN,
                    .capacity = s->division.pass_rows,
                    .width = pass_panel_width(s->kernels, s->division.pass_rows),
                    .target_count = targets_slot_count(&s->model->targets),
                    .copies = copies,
                    .dropout = (float)s->settings->dropout};
        TRY(pass_allocate(p, &s->pass_memory[p - s->passes]));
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
    /* Transposing reads whole squares, which may reach some rows past a matrix. */
    size_t overhang = 0;
    for (size_t i = 1; i < s->model->network.layer_count; i++)
        overhang = size_max(overhang, PADDING * s->model->network.layers[i].stride);
    TRY(ALLOCATE(&s->memory, o->weights.parameters, count + overhang));
    TRY(ALLOCATE(&s->memory, o->weights.first, count));
    TRY(ALLOCATE(&s->memory, o->weights.second, count));
    TRY(ALLOCATE(&s->memory, o->weights.average, count));
    return optimiser_allocate(o, &s->memory);
}

static void copy_span(float *to, const float *from, range span)
{
    if (from)
        memcpy(to + span.begin, from + span.begin, range_length(span) * sizeof *to);
    else
        memset(to + span.begin, 0, range_length(span) * sizeof *to);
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
        optimiser_copy_piece(&s->optimiser, i, team_piece(s->passes, i, me));
}

/* Each thread is the first to touch what it will use, and no step waits for the kernel. */
static void touch_memory(const stepper *s, member me)
{
    size_t crew_size = s->threads / s->crews, crew = me.index / crew_size;
    pool_touch(&s->pass_memory[crew], me.index % crew_size, crew_size);
    for (size_t slab = crew; s->sums != s->total && slab < s->division.slabs; slab += s->crews)
        copy_span(s->sums + slab * s->sum_count, NULL,
                  range_part(s->sum_count, PADDING, me.index % crew_size, crew_size));
    for (size_t i = 0; i < s->model->network.layer_count; i++)
        copy_span(s->optimiser.gradient, NULL, team_span(&s->model->network, i, me));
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
    {
        member me = {(size_t)omp_get_thread_num(), s->threads};
        touch_memory(s, me);
        take_weights(s, from, me);
    }
    return STATUS_OK;
}

void stepper_free(stepper *s)
{
    for (size_t crew = 0; s->pass_memory && crew < s->crews; crew++)
        pool_free(&s->pass_memory[crew]);
    pool_free(&s->memory);
}
