/* Training steps: gather, forward, backward, MPI_Allreduce, update. */
#pragma once

#include "train/optimiser.h"
#include "train/schedule.h"
#include "train/shard.h"

/* Which layers' products are in bf16. */
typedef enum { ROUNDING_NONE, ROUNDING_AFTER_FIRST, ROUNDING_ALL } rounding;

/* What is summed over slabs and ranks: a few numbers about the step, and then the gradient. */
enum { SUM_LOSS, SUM_INTERRUPT, SUM_GRADIENT = PADDING };

enum { STRIP_ROWS = 48, STRIP_COLUMNS = 1024, STRIP_STRIDE = STRIP_COLUMNS + PADDING };

/* The most steps in one call to stepper_run. */
enum { MOST_STEPS_AT_ONCE = 4096 };

typedef struct {
    /* Set by the caller. */
    const settings *settings;
    const model *model;
    const kernels *kernels;
    const shard *shard;
    size_t threads;
    rounding rounding;
    batches batches;
    schedule schedule;

    pool memory;
    division division;
    size_t crews;
    pass *passes;      /* one per crew, */
    pool *pass_memory; /* each with a pool of its own */
    optimiser optimiser;
    objective objective;
    float *sums, *total; /* of each slab and of all, which is the same thing if there is one */
    size_t sum_count;
    float *strips; /* per thread: the gradient of a few rows on its way to the update */
    size_t shuffled_epoch;
    double exchange_seconds[MOST_STEPS_AT_ONCE]; /* of each step in the last run */
} stepper;

/* Where a run of steps has got to. */
typedef struct {
    size_t step;           /* updates done */
    double loss_sum, rows; /* over the batches since the caller last cleared them */
} position;

/* Takes a copy of the weights, each part written first by the thread that will update it.
 * Any array but the parameters may be NULL for zeros. */
status stepper_start(stepper *s, weights from);

/* Collective. Trains up to step `end`, or less far if any rank is asked to stop or passes the time
 * `until` on its clock. Returns false, with `at->step` unchanged by it, at a loss that is not
 * finite. */
bool stepper_run(stepper *s, position *at, size_t end, double until);

/* Bytes that a stepper will allocate, near enough to plan by. */
double stepper_bytes(const network *n, const settings *s, size_t rank_rows);
void stepper_free(stepper *s);
