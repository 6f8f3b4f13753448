/* Training steps. One parallel region runs many, and allocates nothing.
 *
 * A pass has two phases. First each thread takes its samples forward and backward. Then each sums,
 * over all the pass's samples in order, the gradient of the weights that it owns. No sum follows
 * the number of threads, so that cannot change a bit. division.h tells how the work is divided. */
#include "train/step/step.h"

#include <math.h>

#include "base/clock.h"
#include "base/random.h"
#include "model/net/gradient.h"
#include "train/step/search.h"

enum {
    ROUND_SAMPLES = 256,  /* go forward and backward together, to stay in cache */
    CACHED_INPUTS = 65536 /* activations that stay in L2 while the blocks pass over them */
};

/* One thread's view of the step in hand. */
typedef struct {
    const stepper *stepper;
    member in_rank;
    post post;
    const pass *pass; /* its crew's, or the first's if it has none */
    weight_block summed[MOST_LAYERS], updated[MOST_LAYERS];
    bool updates_at_once;
    double until;

    size_t step;
    update_rule rule;
} worker;

static worker take_place(const stepper *s, size_t thread)
{
    worker w = {s, {thread, s->threads, s->barrier}, .post = formation_post(&s->formation, thread)};
    crew *c = &s->crews[w.post.has_crew ? w.post.crew : 0];
    w.post.in_crew.barrier = &c->barrier;
    w.post.in_group.barrier = w.post.has_group ? &c->group_barriers[w.post.group] : NULL;
    w.pass = &c->pass;
    const network *n = w.pass->network;
    for (size_t i = 0; i < n->layer_count; i++) {
        w.summed[i] = division_block(&n->layers[i], s->kernels, w.post.in_crew);
        w.updated[i] = division_block(&n->layers[i], s->kernels, w.in_rank);
    }
    w.updates_at_once = stepper_updates_at_once(s);
    return w;
}

/* Tells the pass its samples' rows, weights and dropout keys. Sample 0 is from the first stratum.
 */
static void choose_rows(const worker *w, range strata, range samples)
{
    const stepper *s = w->stepper;
    const pass *p = w->pass;
    size_t turn = batch_order_turn(&s->order, w->step);
    float each = 1 / (float)s->order.counts[turn];
    uint64_t key = random_at(random_key(s->settings->seed, RANDOM_DROPOUT), w->step);
    for (size_t i = samples.begin; i < samples.end; i++) {
        size_t stratum = strata.begin + i;
        uint32_t row = stratum < strata.end ? batch_order_row(&s->order, stratum, turn) : NO_ROW;
        p->rows[i] = row == NO_ROW ? p->blank_row : shard_take(s->shard, stratum, row);
        p->row_weights[i] = row == NO_ROW ? 0 : each * row_weight(&s->shard->layout, p->rows[i]);
        if (p->dropout > 0)
            p->dropout_keys[i] = (uint32_t)random_at(key, stratum);
    }
}

/* Gives each sample's embeddings their entries. Sample 0 is from the first stratum. */
static void note_lookups(const worker *w, range strata, const share *s)
{
    const pass *p = w->pass;
    const lookups *l = &w->stepper->optimiser.lookups;
    range mine = share_samples(s, p->width);
    member_wait(s->in_group);
    gradient_of_embeddings(p, w->stepper->optimiser.parameters, mine);
    for (size_t i = mine.begin; i < mine.end && strata.begin + i < strata.end; i++)
        for (size_t c = 0; c < l->categories->count; c++) {
            size_t entry = (strata.begin + i) * l->categories->count + c;
            float code = p->row_weights[i] != 0 ? p->rows[i][l->categories->items[c].slot] : -1;
            const float *gradient = matrix_at(&p->by_embeddings, c * EMBEDDING_WIDTH, i);
            l->codes[entry] = code + 1;
            for (size_t j = 0; j < EMBEDDING_WIDTH; j++)
                l->gradients[entry * EMBEDDING_WIDTH + j] = code < 0 ? 0 : gradient[j * p->width];
        }
}

/* The last step's sum left the other ranks' entries here. */
static void clear_other_lookups(const worker *w)
{
    const stepper *s = w->stepper;
    range mine = range_part(s->order.size, 1, w->in_rank.index, w->in_rank.count);
    size_t before = size_clamp(s->order.strata.begin, mine.begin, mine.end);
    size_t after = size_clamp(s->order.strata.end, mine.begin, mine.end);
    lookups_clear(&s->optimiser.lookups, (range){mine.begin, before});
    lookups_clear(&s->optimiser.lookups, (range){after, mine.end});
}

/* A pass's first phase. */
static void propagate(const worker *w, range strata)
{
    const pass *p = w->pass;
    const float *parameters = w->stepper->optimiser.parameters;
    size_t groups = w->stepper->formation.groups;
    size_t rounds = divide_up(divide_up(p->capacity, groups), ROUND_SAMPLES);
    for (size_t round = 0; round < rounds; round++) {
        share mine = {
            range_part(p->capacity, p->width, w->post.group * rounds + round, groups * rounds),
            w->post.in_group};
        choose_rows(w, strata, share_samples(&mine, p->kernels->lanes));
        pass_gather(p, parameters, true, &mine);
        pass_forward(p, parameters, &mine);
        pass_loss(p, &w->stepper->objective, &mine);
        pass_backward(p, parameters, &mine);
        if (p->network->table_rows)
            note_lookups(w, strata, &mine);
    }
}

/* The second phase, for one layer. If `updates`, each small block of the gradient is used while it
 * is in cache, and unless it must add to an earlier pass's, it never reaches the gradient's array.
 */
static void sum_layer(const worker *w, size_t i, float *gradient, bool accumulate, bool updates)
{
    const stepper *s = w->stepper;
    const tensor *t = network_matrix(w->pass->network, i);
    const weight_block mine = w->summed[i];
    size_t columns = range_length(mine.columns);
    size_t bands = divide_up(
        columns, size_clamp(CACHED_INPUTS / w->pass->capacity / 64 * 64, 256, CACHED_COLUMNS));
    matrix whole = matrix_by_rows(gradient + t->offset, t->stride);
    matrix cached = matrix_by_rows(
        s->cached_blocks + w->in_rank.index * CACHED_ROWS * CACHED_STRIDE, CACHED_STRIDE);
    if (weight_block_has_vectors(mine))
        gradient_of_vectors(w->pass, i, mine.rows, gradient, accumulate);
    for (size_t band = 0; band < bands; band++) {
        range across = range_part(columns, 64, band, bands);
        for (size_t row = mine.rows.begin; row < mine.rows.end; row += CACHED_ROWS) {
            weight_block block = {
                {row, size_min(row + CACHED_ROWS, mine.rows.end)},
                {mine.columns.begin + across.begin, mine.columns.begin + across.end}};
            matrix to =
                updates && !accumulate ? cached : matrix_from(whole, row, block.columns.begin);
            gradient_of_weights(w->pass, i, block, &to, accumulate);
            if (updates)
                optimiser_update_block(&s->optimiser, &w->rule, i, block, &to);
        }
    }
}

/* The numbers that go before the gradient. */
static void note_pass(const worker *w, float *sums, bool accumulate)
{
    matrix losses = matrix_by_rows(w->pass->losses, 0);
    if (!accumulate)
        sums[SUM_LOSS] = 0;
    w->pass->kernels->add_row_sums(&sums[SUM_LOSS], &losses, NULL, 1, w->pass->capacity);
    if (w->in_rank.index == 0)
        sums[SUM_INTERRUPT] =
            communicator_stop_requested(w->stepper->ranks) || clock_seconds() > w->until ? 1 : 0;
}

static void sum_partial_batch(const worker *w, size_t partial)
{
    const stepper *s = w->stepper;
    const division *d = &s->division;
    float *sums = s->sums + partial * s->sum_count;
    for (size_t i = 0; i < d->passes; i++) {
        size_t first = s->order.strata.begin + (partial * d->passes + i) * d->pass_rows;
        if (w->post.has_group)
            propagate(w, (range){first, size_min(first + d->pass_rows, s->order.strata.end)});
        member_wait(w->post.in_crew);
        if (w->post.in_crew.index == 0)
            note_pass(w, sums, i > 0);
        if (w->post.in_crew.index == 0 && s->bfgs)
            search_note_losses(s, w->pass, partial, i > 0);
        for (size_t l = 0; l < w->pass->network->layer_count; l++)
            sum_layer(w, l, sums + SUM_GRADIENT, i > 0, w->updates_at_once && i + 1 == d->passes);
        member_wait(w->post.in_crew);
    }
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

/* Leaves the loss and the gradient of this rank's rows in `total`. */
static void step_gradient(const worker *w)
{
    const stepper *s = w->stepper;
    if (w->pass->network->table_rows)
        clear_other_lookups(w);
    for (size_t partial = w->post.crew; w->post.has_crew && partial < s->division.partials;
         partial += s->formation.crews)
        sum_partial_batch(w, partial);
    if (s->division.partials == 1)
        return;
    if (s->formation.crews > 1)
        member_wait(w->in_rank);
    if (w->in_rank.index == 0)
        add_partials(s, (range){0, SUM_GRADIENT});
    for (size_t i = 0; i < w->pass->network->layer_count; i++) {
        range mine = division_parameters(&w->pass->network->layers[i], w->in_rank);
        add_partials(s, (range){SUM_GRADIENT + mine.begin, SUM_GRADIENT + mine.end});
    }
    member_wait(w->in_rank);
}

/* Adds the ranks' totals. Only the thread that started MPI may call it, and times that. */
static void step_reduce(const worker *w, double *seconds)
{
    const stepper *s = w->stepper;
    if (s->ranks->size == 1)
        return;
    if (w->in_rank.index == 0) {
        double start = clock_seconds();
        communicator_sum_gradient(s->ranks, s->total, s->exchanged_count);
        *seconds = clock_seconds() - start;
    }
    member_wait(w->in_rank);
}

static void step_update(const worker *w)
{
    const optimiser *o = &w->stepper->optimiser;
    if (!w->updates_at_once)
        optimiser_update(o, w->rule, w->updated, w->in_rank);
    else if (o->network->table_rows) /* step_gradient updated the layers */
        optimiser_update_table(o, &w->rule, w->in_rank);
    else
        return;
    member_wait(w->in_rank);
}

typedef struct {
    const stepper *stepper;
    step_limits limits;
    position start, reached;
} step_range;

/* One thread's part of stepper_run. Every thread keeps its own copy of the position. */
static void run_steps(void *context, size_t thread)
{
    step_range *e = context;
    const stepper *s = e->stepper;
    uint64_t mode = float_mode_enter();
    worker w = take_place(s, thread);
    w.until = e->limits.until;
    position at = e->start;
    for (size_t shuffled = s->shuffled_window; at.step < e->limits.end;) {
        size_t window = batch_order_window(&s->order, at.step);
        if (window != shuffled && (s->order.steps > 1 || shuffled == SIZE_MAX)) {
            batch_order_shuffle(&s->order, shuffled = window, thread, s->threads);
            member_wait(w.in_rank);
        }
        double rows = (double)s->order.counts[batch_order_turn(&s->order, at.step)];
        w.step = at.step;
        w.rule = optimiser_rule(s->settings, at.step - s->schedule.first_step,
                                schedule_rate(&s->schedule, at.step, e->limits.halvings));

        step_gradient(&w);
        double *seconds = &s->exchange_seconds[at.step - e->start.step];
        if (s->bfgs) {
            search_step(s, w.in_rank, seconds);
        } else {
            step_reduce(&w, seconds);
            step_update(&w);
        }

        if (!isfinite(s->total[SUM_LOSS]))
            break;
        at = (position){at.step + 1, at.loss_sum + s->total[SUM_LOSS] * rows, at.rows + rows};
        if (s->total[SUM_INTERRUPT] > 0)
            break;
    }
    float_mode_restore(mode);
    if (thread == 0)
        e->reached = at;
}

bool stepper_run(stepper *s, position *at, step_limits limits)
{
    limits.end = size_min(limits.end, at->step + MOST_STEPS_AT_ONCE);
    step_range e = {s, limits, .start = *at};
    if (s->bfgs)
        search_enter(s);
    threads_run(s->threads, run_steps, &e);
    if (s->bfgs)
        search_leave(s);
    *at = e.reached;
    s->shuffled_window = batch_order_window(&s->order, at->step - 1);
    return isfinite(s->total[SUM_LOSS]);
}
