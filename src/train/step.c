/* Training steps. One parallel region runs many, and allocates nothing.
 *
 * A pass has two phases. First each thread takes its samples forward and backward. Then each sums,
 * over all the pass's samples in order, the gradient of the weights that it owns. No sum follows
 * the number of threads, so that cannot change a bit. team.h tells how the work is divided. */
#include "train/step.h"

#include <math.h>
#include <omp.h>

#include "base/clock.h"
#include "base/random.h"
#include "cluster/cluster.h"
#include "train/gradient.h"

enum {
    GROUP_SAMPLES = 256, /* go forward and backward together, to stay in cache */
    STRIP_INPUTS = 65536 /* activations that stay in L2 while the strips pass over them */
};

/* One thread's view of the step in hand. */
typedef struct {
    const stepper *stepper;
    member in_rank, in_crew;
    size_t crew, group_size;
    const pass *pass;
    piece summed[MOST_HIDDEN_LAYERS + 1], updated[MOST_HIDDEN_LAYERS + 1];
    size_t step;
    update_rule rule;
    bool updates_at_once; /* nothing stands between a piece's gradient and its update */
} worker;

static worker join_team(const stepper *s)
{
    size_t thread = (size_t)omp_get_thread_num(), crew_size = s->threads / s->crews;
    worker w = {
        s, {thread, s->threads}, {thread % crew_size, crew_size}, .crew = thread / crew_size};
    w.pass = &s->passes[w.crew];
    w.group_size = team_group_size(w.pass, w.pass->capacity, crew_size);
    for (size_t i = 0; i < w.pass->network->layer_count; i++) {
        w.summed[i] = team_piece(w.pass, i, w.in_crew);
        w.updated[i] = team_piece(w.pass, i, w.in_rank);
    }
    w.updates_at_once =
        cluster_size() == 1 && s->division.slabs == 1 && optimiser_is_local(&s->optimiser);
    return w;
}

/* Tells the pass its samples' rows, weights and dropout keys. Sample 0 is the first of `lanes`. */
static void choose_rows(const worker *w, range lanes, range samples)
{
    const stepper *s = w->stepper;
    const batches *b = &s->batches;
    const pass *p = w->pass;
    size_t slot = w->step % b->steps;
    float share = 1 / (float)b->counts[slot];
    uint64_t key = random_at(random_key(s->settings->seed, RANDOM_DROPOUT), w->step);
    for (size_t i = samples.begin; i < samples.end; i++) {
        size_t lane = lanes.begin + i;
        uint32_t row = lane < lanes.end ? batches_row(b, lane, slot) : SLOT_EMPTY;
        p->rows[i] = row == SLOT_EMPTY ? p->blank_row : shard_row(s->shard, row);
        p->weights[i] = row == SLOT_EMPTY ? 0 : share * shard_weight(s->shard, row);
        if (p->dropout > 0)
            p->dropout_keys[i] = (uint32_t)random_at(key, lane);
    }
}

/* The first phase. */
static void propagate(const worker *w, range lanes)
{
    const pass *p = w->pass;
    const float *parameters = w->stepper->optimiser.weights.parameters;
    size_t groups = w->in_crew.count / w->group_size;
    size_t rounds = divide_up(divide_up(p->capacity, groups), GROUP_SAMPLES);
    for (size_t round = 0; round < rounds; round++) {
        size_t part = w->in_crew.index / w->group_size * rounds + round;
        share mine = {range_part(p->capacity, p->width, part, groups * rounds),
                      w->in_crew.index % w->group_size, w->group_size};
        choose_rows(w, lanes, share_samples(&mine, p->kernels->lanes));
        pass_forward(p, parameters, &mine);
        pass_loss(p, &w->stepper->objective, &mine);
        pass_backward(p, parameters, &mine);
    }
}

/* The second phase, for one layer. If `updates`, each strip of the gradient is used while it is
 * in cache, and unless it must add to an earlier pass's, it never reaches the gradient's array. */
static void sum_gradient(const worker *w, size_t i, float *gradient, bool accumulate, bool updates)
{
    const stepper *s = w->stepper;
    const layer *l = &w->pass->network->layers[i];
    const piece mine = w->summed[i];
    size_t columns = range_length(mine.columns);
    size_t blocks = divide_up(
        columns, size_clamp(STRIP_INPUTS / w->pass->capacity / 64 * 64, 256, STRIP_COLUMNS));
    matrix whole = matrix_by_rows(gradient + l->weight, l->stride);
    matrix strip =
        matrix_by_rows(s->strips + w->in_rank.index * STRIP_ROWS * STRIP_STRIDE, STRIP_STRIDE);
    if (mine.columns.begin == 0 && columns > 0)
        gradient_of_vectors(w->pass, i, mine.rows, gradient, accumulate);
    for (size_t block = 0; block < blocks; block++) {
        range across = range_part(columns, 64, block, blocks);
        for (size_t row = mine.rows.begin; row < mine.rows.end; row += STRIP_ROWS) {
            piece part = {{row, size_min(row + STRIP_ROWS, mine.rows.end)},
                          {mine.columns.begin + across.begin, mine.columns.begin + across.end}};
            matrix to =
                updates && !accumulate ? strip : matrix_from(whole, row, part.columns.begin);
            gradient_of_weights(w->pass, i, part, &to, accumulate);
            if (updates)
                optimiser_update_piece(&s->optimiser, &w->rule, i, part, &to);
        }
    }
}

static void note_pass(const worker *w, float *sums, bool accumulate, double until)
{
    matrix losses = matrix_by_rows(w->pass->losses, 0);
    if (!accumulate)
        sums[SUM_LOSS] = 0;
    w->pass->kernels->add_row_sums(&sums[SUM_LOSS], &losses, NULL, 1, w->pass->capacity);
    if (w->in_rank.index == 0)
        sums[SUM_INTERRUPT] = stop_requested() || clock_seconds() > until ? 1 : 0;
}

static void sum_slab(const worker *w, size_t slab, double until)
{
    const stepper *s = w->stepper;
    const division *d = &s->division;
    float *sums = s->sums + slab * s->sum_count;
    for (size_t i = 0; i < d->passes; i++) {
        size_t first = s->batches.lanes.begin + (slab * d->passes + i) * d->pass_rows;
        propagate(w, (range){first, size_min(first + d->pass_rows, s->batches.lanes.end)});
        team_wait(w->in_crew);
        if (w->in_crew.index == 0)
            note_pass(w, sums, i > 0, until);
        for (size_t l = 0; l < w->pass->network->layer_count; l++)
            sum_gradient(w, l, sums + SUM_GRADIENT, i > 0,
                         w->updates_at_once && i + 1 == d->passes);
        team_wait(w->in_crew);
    }
}

/* Adds a range of the slabs' sums, in order, into the total. */
static void add_slabs(const stepper *s, range span)
{
    enum { IN_CACHE = 2048 };
    for (size_t at = span.begin; at < span.end; at += IN_CACHE)
        for (size_t slab = 1; slab < s->division.slabs; slab++)
            s->kernels->combine(s->total + at, 1, (slab == 1 ? s->sums : s->total) + at, 1,
                                s->sums + slab * s->sum_count + at,
                                size_min(IN_CACHE, span.end - at));
}

static void total_slabs(const worker *w)
{
    const network *n = w->pass->network;
    if (w->in_crew.count == 1) /* otherwise the last pass ended in a barrier */
        team_wait(w->in_rank);
    if (w->in_rank.index == 0)
        add_slabs(w->stepper, (range){0, SUM_GRADIENT});
    for (size_t i = 0; i < n->layer_count; i++) {
        range mine = team_span(n, i, w->in_rank);
        add_slabs(w->stepper, (range){SUM_GRADIENT + mine.begin, SUM_GRADIENT + mine.end});
    }
    team_wait(w->in_rank);
}

/* Returns the seconds that this thread spent in MPI. */
static double take_step(const worker *w, double until)
{
    const stepper *s = w->stepper;
    for (size_t slab = w->crew; slab < round_up(s->division.slabs, s->crews); slab += s->crews)
        sum_slab(w, slab, until);
    if (s->division.slabs > 1)
        total_slabs(w);
    double seconds = 0;
    if (cluster_size() > 1) {
        if (w->in_rank.index == 0) {
            seconds = -clock_seconds();
            cluster_sum_gradient(s->total, SUM_GRADIENT + w->pass->network->parameter_count);
            seconds += clock_seconds();
        }
        team_wait(w->in_rank);
    }
    if (!w->updates_at_once) {
        optimiser_update(&s->optimiser, w->rule, w->updated, w->in_rank);
        team_wait(w->in_rank);
    }
    return seconds;
}

/* One thread's part of stepper_run. Every thread keeps its own copy of the position. */
static position run_steps(stepper *s, position at, size_t end, double until)
{
    worker w = join_team(s);
    for (size_t first = at.step, shuffled = s->shuffled_epoch; at.step < end;) {
        size_t epoch = at.step / s->batches.steps;
        if (epoch != shuffled) {
            batches_shuffle(&s->batches, shuffled = epoch, w.in_rank.index, w.in_rank.count);
            team_wait(w.in_rank);
        }
        double rows = (double)s->batches.counts[at.step % s->batches.steps];
        w.step = at.step;
        w.rule = optimiser_rule(s->settings, at.step, schedule_rate(&s->schedule, at.step));
        double seconds = take_step(&w, until);
        if (w.in_rank.index == 0)
            s->exchange_seconds[at.step - first] = seconds;
        if (!isfinite(s->total[SUM_LOSS]))
            break;
        at = (position){at.step + 1, at.loss_sum + s->total[SUM_LOSS] * rows, at.rows + rows};
        if (s->total[SUM_INTERRUPT] > 0)
            break;
    }
    return at;
}

bool stepper_run(stepper *s, position *at, size_t end, double until)
{
    const position start = *at;
    end = size_min(end, start.step + MOST_STEPS_AT_ONCE);
#pragma omp parallel num_threads(s->threads)
    {
        uint64_t mode = float_mode_enter();
        position reached = run_steps(s, start, end, until);
        float_mode_restore(mode);
#pragma omp master
        *at = reached;
    }
    s->shuffled_epoch = (at->step - 1) / s->batches.steps;
    return isfinite(s->total[SUM_LOSS]);
}
