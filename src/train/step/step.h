/* Training steps. Each has three parts: the gradient on this rank's rows, its sum over the ranks
 * by MPI_Allreduce, and the update. */
#pragma once

#include "cluster/communicator.h"
#include "train/optim/bfgs.h"
#include "train/optim/optimiser.h"
#include "train/optim/schedule.h"
#include "train/rows/shard.h"
#include "train/step/formation.h"

/* What is summed over partial batches and ranks: a few numbers about the step, then the gradient.
 * In the total, the gradients and the codes of the embeddings that were looked up follow. */
enum { SUM_LOSS, SUM_INTERRUPT, SUM_GRADIENT = PADDING };

/* A gradient is summed one small block at a time, which is then still in cache for its update. */
enum {
    CACHED_ROWS = 48,
    CACHED_COLUMNS = 1024,
    CACHED_STRIDE = CACHED_COLUMNS + PADDING,
    CACHED_FLOATS = CACHED_ROWS * CACHED_STRIDE
};

/* The most steps in one call to stepper_run. */
enum { MOST_STEPS_AT_ONCE = 4096 };

/* Some threads that take partial batches together. */
typedef struct {
    pool memory;
    pass pass;
    barrier barrier;
    barrier *group_barriers;
} crew;

typedef struct {
    /* Set by the caller. */
    const settings *settings;
    const model *model;
    const kernels *kernels;
    const communicator *ranks;
    shard *shard;
    size_t threads; /* from threads_available */
    bf16_layers bf16_layers;
    batch_order order;
    schedule schedule;

    pool memory;
    division division;
    formation formation;
    crew *crews;
    barrier *barrier; /* for all the threads */
    optimiser optimiser;
    bfgs *bfgs;           /* or NULL, as is the next */
    double *exact_losses; /* [partials] */
    objective objective;
    float *sums;  /* arrays of `sum_count`: see stepper_sums */
    float *total; /* over the partial batches */
    size_t sum_count, exchanged_count;
    float *cached_blocks; /* one for each thread */
    size_t shuffled_window;
    double *exchange_seconds; /* of each step in the last run */
} stepper;

/* Whether the update needs no total of the gradient, and adds the partial batches' itself. */
static inline bool stepper_updates_from_partials(const stepper *s)
{
    return s->ranks->size == 1 && optimiser_is_local(&s->optimiser);
}

/* Whether nothing stands between a block's gradient and its update, so that the two are fused. */
static inline bool stepper_updates_at_once(const stepper *s)
{
    return stepper_updates_from_partials(s) && s->formation.crews == 1;
}

/* The partial batches that a thread's crew takes. */
static inline range stepper_partials(const stepper *s, post at)
{
    return at.has_crew ? range_part(s->division.partials, 1, at.crew, s->formation.crews)
                       : (range){0, 0};
}

/* Where a partial batch's sums go. Several crews have an array for each. A lone crew sums the first
 * straight into the total, and uses one array for each of the others in turn. */
static inline float *stepper_sums(const stepper *s, size_t partial)
{
    if (s->formation.crews > 1)
        return s->sums + partial * s->sum_count;
    return partial ? s->sums : s->total;
}

/* Where a run of steps has got to. */
typedef struct {
    size_t step;           /* updates done */
    double loss_sum, rows; /* over the batches since the caller last cleared them */
} position;

/* A rank's steps of `rows` rows. */
workload stepper_workload(const stepper *s, size_t rows);

/* Allocates all that steps need, other than the arrays that they change. */
status stepper_allocate(stepper *s);

/* The bytes that steps would use of what stepper_allocate takes, for a stepper that is set up so
 * far. */
status stepper_measure(const stepper *s, size_t *bytes);

/* Moves an array of `owner`'s that is laid out like the parameters, so that each part of it lies
 * near the thread that will update it. NULL becomes an array of zeros. */
status stepper_place(const stepper *s, pool *owner, float **array);

/* Gives the stepper the arrays that it is to change, which stay the caller's. */
void stepper_start(stepper *s, float *parameters, float *const kept[KEPT_KINDS]);

/* How far one call goes. */
typedef struct {
    size_t end;   /* the step to stop at */
    double until; /* it stops sooner once any rank's clock passes this, or any is asked to stop */
    size_t halvings; /* of the rate */
} step_limits;

/* Collective. Returns false at a loss that is not finite. That step is not counted in `at`. */
bool stepper_run(stepper *s, position *at, step_limits limits);

void stepper_free(stepper *s);
