/* A pass's first phase: a thread's samples go forward and backward, a round at a time. */
#include "train/step/propagation.h"

#include "base/random.h"
#include "model/net/gradient.h"

enum {
    ROUND_SAMPLES = 256,              /* go forward and backward together, to stay in cache */
    MOST_FORESEEN = 2 * ROUND_SAMPLES /* a round is cut at whole panels, so it may have more */
};

/* Gives the pass's samples their rows, weights and dropout keys. Sample 0 has the first stratum. */
static void choose_rows(const worker *w, range strata, range samples)
{
    const stepper *s = w->stepper;
    const pass *p = w->pass;
    size_t turn = batch_order_turn(&s->order, w->step);
    float each = 1 / (float)s->order.counts[turn];
    uint64_t key = random_at(random_key(s->settings->seed, RANDOM_DROPOUT), w->step);
    for (size_t i = samples.begin; i < samples.end; i++) {
        size_t stratum = strata.begin + i;
        uint32_t row =
            stratum < s->order.strata.end ? batch_order_row(&s->order, stratum, turn) : NO_ROW;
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
    for (size_t i = mine.begin; i < mine.end && strata.begin + i < w->stepper->order.strata.end;
         i++)
        for (size_t c = 0; c < l->categories->count; c++) {
            size_t entry = (strata.begin + i) * l->categories->count + c;
            float code = p->row_weights[i] != 0 ? p->rows[i][l->categories->items[c].slot] : -1;
            const float *gradient = matrix_at(&p->by_embeddings, c * EMBEDDING_WIDTH, i);
            l->codes[entry] = code + 1;
            for (size_t j = 0; j < EMBEDDING_WIDTH; j++)
                l->gradients[entry * EMBEDDING_WIDTH + j] = code < 0 ? 0 : gradient[j * p->width];
        }
}

/* Which round of the run. A round is some of a group's samples in a pass. */
typedef struct {
    size_t step, partial, pass, index;
} round_place;

static size_t round_count(const worker *w)
{
    size_t samples = divide_up(w->stepper->division.pass_rows, w->stepper->formation.groups);
    return divide_up(samples, ROUND_SAMPLES);
}

/* The strata of a round's whole pass. */
static range round_strata(const worker *w, round_place r)
{
    range rows = division_pass(&w->stepper->division, r.partial, r.pass);
    size_t first = w->stepper->order.strata.begin;
    return (range){first + rows.begin, first + rows.end};
}

static share round_share(const worker *w, round_place r)
{
    size_t samples = round_up(range_length(round_strata(w, r)), w->pass->kernels->lanes);
    return (share){range_part(samples, w->pass->width, w->post.group * round_count(w) + r.index,
                              w->stepper->formation.groups * round_count(w)),
                   w->post.in_group};
}

/* The next round that this thread will take, which may be in the next step. */
static round_place round_after(const worker *w, round_place r)
{
    range partials = stepper_partials(w->stepper, w->post);
    if (r.index + 1 < round_count(w))
        return (round_place){r.step, r.partial, r.pass, r.index + 1};
    if (r.pass + 1 < w->stepper->division.passes)
        return (round_place){r.step, r.partial, r.pass + 1, 0};
    if (r.partial + 1 < partials.end)
        return (round_place){r.step, r.partial + 1, 0, 0};
    return (round_place){r.step + 1, partials.begin, 0, 0};
}

/* The rows that this thread will gather in a later round, where they are known yet. They lie
 * anywhere in memory, so their first lines are asked for now, and the rest during a product. */
static upcoming foresee_rows(const worker *w, round_place r, const float *rows[MOST_FORESEEN])
{
    const stepper *s = w->stepper;
    size_t count = 0, stride = s->shard->layout.stride;
    if (s->shard->residence == SHARD_BY_ROW ||
        batch_order_window(&s->order, r.step) != batch_order_window(&s->order, w->step))
        return (upcoming){0};
    share next = round_share(w, r);
    range strata = round_strata(w, r), mine = share_samples(&next, w->pass->kernels->lanes);
    size_t turn = batch_order_turn(&s->order, r.step);
    size_t end = size_min(strata.begin + mine.end, s->order.strata.end);
    for (size_t stratum = strata.begin + mine.begin; stratum < end; stratum++) {
        uint32_t row = batch_order_row(&s->order, stratum, turn);
        if (row == NO_ROW)
            continue;
        rows[count] = shard_take(s->shard, stratum, row);
        __builtin_prefetch(rows[count]);
        __builtin_prefetch(rows[count++] + stride - 1);
    }
    return (upcoming){rows, stride > PADDING ? count : 0, stride};
}

void propagation_run(const worker *w, size_t partial, size_t pass_index)
{
    const pass *p = w->pass;
    const float *parameters = w->stepper->optimiser.parameters, *foreseen[MOST_FORESEEN];
    for (round_place r = {w->step, partial, pass_index, 0}; r.index < round_count(w); r.index++) {
        range strata = round_strata(w, r);
        share mine = round_share(w, r);
        choose_rows(w, strata, share_samples(&mine, p->kernels->lanes));
        pass_gather(p, parameters, true, &mine);
        pass_forward(p, parameters, &mine, foresee_rows(w, round_after(w, r), foreseen));
        pass_loss(p, &w->stepper->objective, &mine);
        pass_backward(p, parameters, &mine);
        if (p->network->table_rows)
            note_lookups(w, strata, &mine);
    }
}
