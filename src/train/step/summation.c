/* A pass's second phase, and the adding up of partial batches.
 *
 * The partial batches' sums are added in order. A lone crew makes them in that order, so it adds
 * each small block to the total while it is in cache. Several crews must wait for each other. */
#include "train/step/summation.h"

#include "base/clock.h"
#include "model/net/gradient.h"
#include "train/step/search.h"

enum { CACHED_INPUTS = 131072 }; /* activations that stay in L2 while the blocks pass over them */

/* What becomes of one pass's sums. */
typedef struct {
    size_t samples;
    float *sums;      /* its partial batch's */
    bool accumulates; /* they add to an earlier pass's */
    bool joins_total; /* then they are added to the total */
    bool updates;     /* and then the total is complete, and is used */
} summing;

static summing summing_of(const stepper *s, size_t partial, size_t pass_index)
{
    bool is_last = pass_index + 1 == s->division.passes;
    return (summing){range_length(division_pass(&s->division, partial, pass_index)),
                     stepper_sums(s, partial), pass_index > 0,
                     is_last && partial > 0 && s->formation.crews == 1,
                     is_last && partial + 1 == s->division.partials && stepper_updates_at_once(s)};
}

static void add_to(const stepper *s, float *total, const float *more, size_t count)
{
    s->kernels->combine(total, 1, total, 1, more, count);
}

static void sum_vectors(const worker *w, const summing *how, size_t layer_index, range rows)
{
    const network *n = w->pass->network;
    range tensors = n->layers[layer_index].tensors;
    gradient_of_vectors(w->pass, how->samples, layer_index, rows, how->sums + SUM_GRADIENT,
                        how->accumulates);
    for (size_t i = tensors.begin + 1; how->joins_total && i < tensors.end; i++) {
        size_t at = SUM_GRADIENT + n->tensors[i].offset + rows.begin;
        add_to(w->stepper, w->stepper->total + at, how->sums + at, range_length(rows));
    }
}

/* A block that is used at once goes to the thread's cached block, and never reaches its partial
 * batch's array. The product meanwhile prefetches the rows that joining and updating will read. */
static void sum_block(const worker *w, const summing *how, size_t layer_index, weight_block block)
{
    const stepper *s = w->stepper;
    const tensor *t = network_matrix(w->pass->network, layer_index);
    size_t at = SUM_GRADIENT + weight_block_offset(t, block), count = 0;
    size_t rows = range_length(block.rows), columns = range_length(block.columns);
    matrix total = matrix_by_rows(s->total + at, t->stride);
    matrix to =
        (how->joins_total || how->updates) && !how->accumulates
            ? matrix_by_rows(s->cached_blocks + w->in_rank.index * CACHED_FLOATS, CACHED_STRIDE)
            : matrix_by_rows(how->sums + at, t->stride);
    const float *wanted[CACHED_ROWS * (2 + KEPT_KINDS)]; /* the total, the weights and the kept */
    for (; how->joins_total && count < rows; count++)
        wanted[count] = matrix_at(&total, count, 0);
    if (how->updates)
        count += optimiser_block_rows(&s->optimiser, &w->rule, layer_index, block, wanted + count);
    gradient_of_weights(w->pass, how->samples, layer_index, block, &to, how->accumulates,
                        (upcoming){wanted, count, columns});
    /* A sum that is about to be used need not be stored in the total. */
    for (size_t row = 0; how->joins_total && row < rows; row++) {
        float *sum = matrix_at(how->updates ? &to : &total, row, 0);
        add_to(s, sum, matrix_at(how->updates ? &total : &to, row, 0), columns);
    }
    if (how->updates)
        optimiser_update_block(&s->optimiser, &w->rule, layer_index, block, &to);
}

static void sum_layer(const worker *w, const summing *how, size_t layer_index)
{
    const weight_block mine = w->summed[layer_index];
    size_t columns = range_length(mine.columns);
    size_t bands = divide_up(
        columns, size_clamp(CACHED_INPUTS / w->pass->capacity / 64 * 64, 256, CACHED_COLUMNS));
    if (weight_block_has_vectors(mine))
        sum_vectors(w, how, layer_index, mine.rows);
    for (size_t band = 0; band < bands; band++) {
        range across = range_part(columns, 64, band, bands);
        for (size_t row = mine.rows.begin; row < mine.rows.end; row += CACHED_ROWS)
            sum_block(w, how, layer_index,
                      (weight_block){
                          {row, size_min(row + CACHED_ROWS, mine.rows.end)},
                          {mine.columns.begin + across.begin, mine.columns.begin + across.end}});
    }
}

/* The numbers that go before the gradient. */
static void sum_numbers(const worker *w, const summing *how)
{
    const stepper *s = w->stepper;
    matrix losses = matrix_by_rows(w->pass->losses, 0);
    if (!how->accumulates)
        how->sums[SUM_LOSS] = 0;
    s->kernels->add_row_sums(&how->sums[SUM_LOSS], &losses, NULL, 1, how->samples);
    if (w->in_rank.index == 0)
        how->sums[SUM_INTERRUPT] =
            communicator_stop_requested(s->ranks) || clock_seconds() > w->until ? 1 : 0;
    if (how->joins_total)
        add_to(s, s->total, how->sums, SUM_GRADIENT);
}

void summation_add_pass(const worker *w, size_t partial, size_t pass_index)
{
    const summing how = summing_of(w->stepper, partial, pass_index);
    if (w->post.in_crew.index == 0)
        sum_numbers(w, &how);
    if (w->post.in_crew.index == 0 && w->stepper->bfgs)
        search_note_losses(w->stepper, w->pass, how.samples, partial, how.accumulates);
    for (size_t i = 0; i < w->pass->network->layer_count; i++)
        sum_layer(w, &how, i);
}

/* Adds a range of the partial batches' sums, in order, into the total. */
static void add_partials(const stepper *s, range part)
{
    enum { IN_CACHE = 2048 };
    for (size_t at = part.begin; at < part.end; at += IN_CACHE)
        for (size_t partial = 1; partial < s->division.partials; partial++)
            s->kernels->combine(s->total + at, 1, (partial == 1 ? s->sums : s->total) + at, 1,
                                s->sums + partial * s->sum_count + at,
                                size_min(IN_CACHE, part.end - at));
}

void summation_finish(const worker *w)
{
    const stepper *s = w->stepper;
    if (s->formation.crews == 1)
        return;
    member_wait(w->in_rank);
    if (w->in_rank.index == 0)
        add_partials(s, (range){0, SUM_GRADIENT});
    if (stepper_updates_from_partials(s))
        return;
    for (size_t i = 0; i < w->pass->network->layer_count; i++) {
        range mine = division_parameters(&w->pass->network->layers[i], w->in_rank);
        add_partials(s, (range){SUM_GRADIENT + mine.begin, SUM_GRADIENT + mine.end});
    }
    member_wait(w->in_rank);
}
