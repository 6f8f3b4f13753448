/* The memory that training takes. What the process holds already is measured, and what is still to
 * come is counted by the code that will allocate it. */
#include "train/footprint.h"

#include <math.h>

#include "base/cpus.h"

enum {
    WRITING_BYTES = 1 << 20, /* HDF5's code and caches, on the first checkpoint */
    THREAD_BYTES = 16 << 10, /* of a thread's stack that it uses */
    HOLDOUT_SHARES = 8,      /* validation rows get one of these of the memory, and test rows one */
    UNCOUNTED_BYTES = 8 << 20 /* that a limit allows for, such as mapped pages and MPI's buffers */
};

/* The parameters, and the arrays like them, that the state does not hold yet. */
static size_t count_new_arrays(const trainer *t)
{
    const train_state *state = t->state;
    bool validates = t->plan.validation_rows > 0;
    size_t count = !state->model.parameters + (validates && !state->best) +
                   (validates && t->settings->label_smoothing > 0 && !state->calibrated);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        count += optimiser_keeps(t->settings, i) && !state->kept[i];
    return count;
}

/* The most that a rank may use. The system and the page cache need some of a node's memory. */
static double rank_limit(const settings *s, const machine *m)
{
    return s->memory > 0 ? s->memory : 0.9 * (double)m->node_memory / (double)m->node_ranks;
}

double footprint_to_spare(const trainer *t, double need)
{
    return rank_limit(t->settings, &t->at.machine) - need - UNCOUNTED_BYTES;
}

size_t footprint_for_holdout(const trainer *t)
{
    return (size_t)(rank_limit(t->settings, &t->at.machine) / HOLDOUT_SHARES);
}

/* Rows that go to a file take up their share until they do, and less afterwards. */
static size_t count_split_off(const trainer *t, size_t rows)
{
    size_t bytes = rows * holdout_row_bytes(&t->state->model);
    return t->at.cache ? size_min(bytes, footprint_for_holdout(t)) : bytes;
}

static status count_to_come(const trainer *t, size_t *bytes)
{
    const model *m = &t->state->model;
    size_t split_off = divide_up(t->statistics.rows[ROW_VALIDATES], t->at.ranks->size);
    size_t scored = size_max(split_off + t->validation.mine.count, t->test.mine.count);
    row_layout layout = shard_layout(m, t->plan.refits);
    size_t stepping = 0, scoring = 0;
    stepper planned = plan_stepper(&t->plan, t->state, &t->at);
    TRY(stepper_measure(&planned, &stepping));
    TRY(scorer_measure(m, &t->at, t->plan.all_threads, scored, &scoring));
    *bytes = count_new_arrays(t) * pool_footprint(m->network.parameter_count * sizeof(float)) +
             shard_bytes(&t->plan.order, &layout, t->plan.residence) +
             count_split_off(t, split_off) + stepping + scoring +
             t->plan.all_threads * THREAD_BYTES;
    if (t->settings->optimiser == OPTIMISER_BFGS && !t->state->bfgs.size)
        *bytes += bfgs_state_bytes(&m->network);
    return STATUS_OK;
}

status footprint_of_trainer(const trainer *t, double *bytes)
{
    const model *m = &t->state->model;
    size_t to_come = 0;
    TRY(count_to_come(t, &to_come));
    *bytes = (double)(to_come + m->memory.bytes + t->statistics.memory.bytes +
                      t->validation.mine.count * holdout_row_bytes(m));
    return STATUS_OK;
}

status footprint_estimate(const trainer *t, double *bytes)
{
    size_t to_come = 0;
    TRY(count_to_come(t, &to_come));
    *bytes = fmax(cpus_memory_held() + (double)(to_come + WRITING_BYTES), cpus_memory_peak());
    return STATUS_OK;
}

static status count_need(trainer *t, residence r, double held, double *bytes)
{
    size_t to_come = 0;
    t->plan.residence = r;
    TRY(count_to_come(t, &to_come));
    *bytes = held + (double)(to_come + WRITING_BYTES + UNCOUNTED_BYTES);
    return STATUS_OK;
}

/* A limit that would be enough, although held-out rows take a share of any that is larger. */
static double enough_for(const trainer *t, double need)
{
    size_t split_off = divide_up(t->statistics.rows[ROW_VALIDATES], t->at.ranks->size);
    const size_t counts[] = {split_off + t->validation.mine.count, t->test.mine.count};
    double spilled = 0, shares = 0;
    for (size_t i = 0; t->at.cache && i < COUNT_OF(counts); i++) {
        size_t bytes = counts[i] * holdout_row_bytes(&t->state->model);
        spilled += bytes > footprint_for_holdout(t) ? (double)bytes : 0;
        shares += bytes > footprint_for_holdout(t);
    }
    return fmin(need + spilled, need * HOLDOUT_SHARES / (HOLDOUT_SHARES - shares));
}

/* The first residence that fits on every rank, or else the one that needs least. Ranks must agree,
 * as they stop together between windows. */
status footprint_fit(trainer *t)
{
    if (!t->at.cache && t->settings->memory == 0)
        return STATUS_OK;
    double limit = rank_limit(t->settings, &t->at.machine), held = cpus_memory_held();
    double excess[SHARD_BY_ROW + 1];
    for (residence r = 0; r <= SHARD_BY_ROW; r++) {
        TRY(count_need(t, r, held, &excess[r]));
        excess[r] = r == SHARD_RESIDENT || t->at.cache ? excess[r] - limit : INFINITY;
    }
    TRY(communicator_greatest(t->at.ranks, excess, COUNT_OF(excess)));
    residence best = SHARD_RESIDENT;
    for (residence r = 0; r <= SHARD_BY_ROW && excess[best] > 0; r++)
        best = excess[r] < excess[best] ? r : best;
    t->plan.residence = best;
    if (excess[best] <= 0 || t->settings->memory == 0)
        return STATUS_OK;
    return REFUSE("this run needs %.0f MB on a rank%s, and --memory allows %.0f MB: raise that, or "
                  "use a smaller --hidden%s",
                  ceil(enough_for(t, limit + excess[best]) / 1e6),
                  best == SHARD_RESIDENT ? "" : ", even with its rows streamed", limit / 1e6,
                  t->settings->optimiser == OPTIMISER_BFGS ? "" : " or --batch-size");
}
