/* Training steps. One parallel region runs many, and allocates nothing.
 *
 * A step has two phases. First each thread takes its samples forward and backward. Then each sums,
 * over all samples in order, the gradient of the weights that it owns. There are no per-thread
 * gradients to add up, so the number of threads cannot change a bit. */
#include "train/step.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "cluster/cluster.h"
#include "train/gradient.h"

/* The start of `exchange`. */
enum { EXCHANGE_LOSS, EXCHANGE_INTERRUPT, EXCHANGE_GRADIENT = PADDING };

enum {
    GROUP_SAMPLES = 256, /* go forward and backward together, to stay in cache */
    STRIP_ROWS = 48,
    STRIP_COLUMNS = 1024,
    STRIP_STRIDE = STRIP_COLUMNS + PADDING,
    STRIP_INPUTS = 65536 /* activations that stay in L2 while the strips pass over them */
};

/* One thread's view of the step in hand. */
typedef struct {
    member me;
    size_t group_size;
    piece pieces[MOST_HIDDEN_LAYERS + 1];
    size_t step;
    update_rule rule;
} worker;

static size_t unit_count(const network *n)
{
    size_t units = n->layers[0].inputs;
    for (size_t i = 0; i < n->layer_count; i++)
        units += n->layers[i].outputs;
    return units;
}

/* A large batch is taken in several passes, so that activations need bounded memory. */
static size_t pass_capacity(const network *n, size_t rank_rows)
{
    size_t most = size_clamp(round_up((1 << 19) / unit_count(n), 512), 1024, 4096);
    size_t rows = size_max(rank_rows, 1);
    return rows <= most ? rows : round_up(divide_up(rows, divide_up(rows, most)), 64);
}

double stepper_bytes(const network *n, const settings *s, size_t rank_rows)
{
    double arrays = s->optimizer == OPTIMIZER_MUON ? 10 : 5;
    double activations =
        (double)unit_count(n) * (double)round_up(pass_capacity(n, rank_rows), PADDING);
    return sizeof(float) * (arrays * (double)n->parameter_count + 4 * activations);
}

static status allocate_rounded(stepper *s)
{
    const network *n = &s->model->network;
    rounded_weights *rounded = NULL;
    TRY(ALLOCATE(&s->memory, rounded, n->layer_count));
    for (size_t i = s->rounding == ROUNDING_ALL ? 0 : 1; i < n->layer_count; i++) {
        size_t words = divide_up(n->layers[i].outputs, 2) * n->layers[i].stride;
        TRY(ALLOCATE(&s->memory, rounded[i].along_inputs, words));
        if (i > 0)
            TRY(ALLOCATE(&s->memory, rounded[i].along_outputs, words));
    }
    s->pass.rounded = rounded;
    return STATUS_OK;
}

static status allocate(stepper *s)
{
    const network *n = &s->model->network;
    size_t capacity = pass_capacity(n, range_length(s->batches.lanes));
    s->pass = (pass){.kernels = s->kernels,
                     .network = n,
                     .features = &s->model->features,
                     .purpose = PASS_TRAIN,
                     .capacity = capacity,
                     .width = pass_panel_width(s->kernels, capacity),
                     .target_count = targets_slot_count(&s->model->targets),
                     .dropout = (float)s->settings->dropout};
    if (s->rounding != ROUNDING_NONE)
        TRY(allocate_rounded(s));
    TRY(pass_allocate(&s->pass, &s->memory));
    TRY(batches_allocate(&s->batches, &s->memory));
    TRY(ALLOCATE(&s->memory, s->exchange,
                 EXCHANGE_GRADIENT + round_up(n->parameter_count, NORM_ROW)));
    TRY(ALLOCATE(&s->memory, s->strips, s->threads * STRIP_ROWS * STRIP_STRIDE));
    optimiser *o = &s->optimiser;
    *o = (optimiser){s->settings, &s->pass, .gradient = s->exchange + EXCHANGE_GRADIENT};
    TRY(ALLOCATE(&s->memory, o->weights.parameters, n->parameter_count));
    TRY(ALLOCATE(&s->memory, o->weights.first, n->parameter_count));
    TRY(ALLOCATE(&s->memory, o->weights.second, n->parameter_count));
    return optimiser_allocate(o, &s->memory);
}

static worker join_team(const stepper *s)
{
    worker w = {.me = {(size_t)omp_get_thread_num(), (size_t)omp_get_num_threads()}};
    w.group_size = team_group_size(&s->pass, s->pass.capacity, w.me.count);
    for (size_t i = 0; i < s->pass.network->layer_count; i++)
        w.pieces[i] = team_piece(&s->pass, i, w.me);
    return w;
}

/* Copies a thread's rows of each matrix, the last thread taking the layer's vectors as well. */
static void copy_own_rows(const network *n, float *to, const float *from, member me)
{
    for (size_t i = 0; from && i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        range rows = range_part(l->outputs, PADDING, me.index, me.count);
        size_t layer_end = i + 1 < n->layer_count ? l[1].weight : n->parameter_count;
        size_t begin = l->weight + rows.begin * l->stride;
        size_t end = me.index + 1 < me.count ? l->weight + rows.end * l->stride : layer_end;
        memcpy(to + begin, from + begin, (end - begin) * sizeof *to);
    }
}

status stepper_start(stepper *s, weights from)
{
    TRY(allocate(s));
    s->objective = s->model->objective;
    s->objective.smoothing = (float)s->settings->label_smoothing;
    s->shuffled_epoch = SIZE_MAX;
#pragma omp parallel num_threads(s->threads)
    {
        const network *n = s->pass.network;
        worker w = join_team(s);
        copy_own_rows(n, s->optimiser.weights.parameters, from.parameters, w.me);
        copy_own_rows(n, s->optimiser.weights.first, from.first, w.me);
        copy_own_rows(n, s->optimiser.weights.second, from.second, w.me);
        team_wait(w.me);
        for (size_t i = 0; i < n->layer_count; i++)
            optimiser_round_piece(&s->optimiser, i, w.pieces[i]);
    }
    return STATUS_OK;
}

/* Tells the pass its samples' rows, weights and dropout keys. Sample 0 is lane `first_lane`. */
static void choose_rows(const stepper *s, size_t step, size_t first_lane, range samples)
{
    const batches *b = &s->batches;
    const pass *p = &s->pass;
    size_t slot = step % b->steps;
    float share = 1 / (float)b->counts[slot];
    uint64_t key = random_at(random_key(s->settings->seed, RANDOM_DROPOUT), step);
    for (size_t i = samples.begin; i < samples.end; i++) {
        size_t lane = first_lane + i;
        uint32_t row =
            lane < b->lanes.end ? b->slots[(lane - b->lanes.begin) * b->steps + slot] : SLOT_EMPTY;
        p->rows[i] = row == SLOT_EMPTY ? p->blank_row : shard_row(s->shard, row);
        p->weights[i] = row == SLOT_EMPTY ? 0 : share * shard_weight(s->shard, row);
        if (p->dropout > 0)
            p->dropout_keys[i] = (uint32_t)random_at(key, lane);
    }
}

/* The first phase. Threads that divide a layer between them must all make the same calls. */
static void propagate(const stepper *s, const worker *w, size_t first_lane, size_t samples)
{
    const pass *p = &s->pass;
    const float *parameters = s->optimiser.weights.parameters;
    size_t teams = w->me.count / w->group_size;
    size_t rounds = divide_up(divide_up(samples, teams), GROUP_SAMPLES);
    for (size_t round = 0; round < rounds; round++) {
        size_t part = w->me.index / w->group_size * rounds + round;
        share mine = {range_part(samples, p->width, part, teams * rounds),
                      w->me.index % w->group_size, w->group_size};
        choose_rows(s, w->step, first_lane, share_samples(&mine, s->kernels->lanes));
        pass_forward(p, parameters, &mine);
        pass_loss(p, &s->objective, &mine);
        pass_backward(p, parameters, &mine);
    }
}

/* The second phase, for one layer. If `updates`, each strip of the gradient is used while it is
 * in cache, and unless it must add to an earlier pass's, it never reaches the gradient's array. */
static void sum_gradient(const stepper *s, const worker *w, size_t i, size_t samples,
                         bool accumulate, bool updates)
{
    const layer *l = &s->pass.network->layers[i];
    const piece mine = w->pieces[i];
    size_t columns = range_length(mine.columns);
    size_t blocks =
        divide_up(columns, size_clamp(STRIP_INPUTS / samples / 64 * 64, 256, STRIP_COLUMNS));
    matrix whole = matrix_by_rows(s->optimiser.gradient + l->weight, l->stride);
    matrix strip =
        matrix_by_rows(s->strips + w->me.index * STRIP_ROWS * STRIP_STRIDE, STRIP_STRIDE);
    if (mine.columns.begin == 0 && columns > 0)
        gradient_of_vectors(&s->pass, i, mine.rows, samples, s->optimiser.gradient, accumulate);
    for (size_t block = 0; block < blocks; block++) {
        range across = range_part(columns, 64, block, blocks);
        for (size_t row = mine.rows.begin; row < mine.rows.end; row += STRIP_ROWS) {
            piece part = {{row, size_min(row + STRIP_ROWS, mine.rows.end)},
                          {mine.columns.begin + across.begin, mine.columns.begin + across.end}};
            matrix to =
                updates && !accumulate ? strip : matrix_from(whole, row, part.columns.begin);
            gradient_of_weights(&s->pass, i, part, samples, &to, accumulate);
            if (updates)
                optimiser_update_piece(&s->optimiser, &w->rule, i, part, &to);
        }
    }
}

static void note_pass(const stepper *s, size_t samples, bool accumulate, double until)
{
    matrix losses = matrix_by_rows(s->pass.losses, 0);
    if (!accumulate)
        s->exchange[EXCHANGE_LOSS] = 0;
    s->kernels->add_row_sums(&s->exchange[EXCHANGE_LOSS], &losses, NULL, 1, samples);
    s->exchange[EXCHANGE_INTERRUPT] = stop_requested() || clock_seconds() > until ? 1 : 0;
}

/* Returns the seconds that this thread spent in MPI. */
static double take_step(const stepper *s, const worker *w, double until)
{
    const range lanes = s->batches.lanes;
    bool updates_at_once = cluster_size() == 1 && optimiser_is_local(&s->optimiser);
    size_t passes = size_max(1, divide_up(range_length(lanes), s->pass.capacity));
    for (size_t i = 0; i < passes; i++) {
        size_t first = lanes.begin + i * s->pass.capacity;
        size_t samples =
            round_up(size_clamp(lanes.end - first, 1, s->pass.capacity), s->pass.width);
        propagate(s, w, first, samples);
        team_wait(w->me);
        if (w->me.index == 0)
            note_pass(s, samples, i > 0, until);
        for (size_t l = 0; l < s->pass.network->layer_count; l++)
            sum_gradient(s, w, l, samples, i > 0, updates_at_once && i + 1 == passes);
        team_wait(w->me);
    }
    double seconds = 0;
    if (cluster_size() > 1) {
        if (w->me.index == 0) {
            seconds = -clock_seconds();
            cluster_sum_gradient(s->exchange, EXCHANGE_GRADIENT + s->pass.network->parameter_count);
            seconds += clock_seconds();
        }
        team_wait(w->me);
    }
    if (!updates_at_once) {
        optimiser_update(&s->optimiser, w->rule, w->pieces, w->me);
        team_wait(w->me);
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
            batches_shuffle(&s->batches, shuffled = epoch, w.me.index, w.me.count);
            team_wait(w.me);
        }
        double rows = (double)s->batches.counts[at.step % s->batches.steps];
        w.step = at.step;
        w.rule = optimiser_rule(s->settings, at.step, schedule_rate(&s->schedule, at.step));
        double seconds = take_step(s, &w, until);
        if (w.me.index == 0)
            s->exchange_seconds[at.step - first] = seconds;
        if (!isfinite(s->exchange[EXCHANGE_LOSS]))
            break;
        at = (position){at.step + 1, at.loss_sum + s->exchange[EXCHANGE_LOSS] * rows,
                        at.rows + rows};
        if (s->exchange[EXCHANGE_INTERRUPT] > 0)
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
    return isfinite(s->exchange[EXCHANGE_LOSS]);
}

void stepper_free(stepper *s)
{
    pool_free(&s->memory);
}
