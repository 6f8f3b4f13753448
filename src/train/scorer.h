/* Scoring weights on held-out rows, of which each rank has some. */
#pragma once

#include "evaluate/holdout.h"
#include "train/problem.h"

/* A zeroed scorer is empty. */
typedef struct {
    const workplace *at;
    predictor predictor;
    metrics metrics; /* of the last scoring, over all ranks */
} scorer;

/* `rows` is the most that this rank will score at once. */
status scorer_start(scorer *s, const model *m, const workplace *at, size_t threads, size_t rows);

/* Sees each slice of rows just after it is scored, while the holdout has its outputs. */
typedef struct {
    void (*look)(void *context, const holdout *h, range rows);
    void *context;
} inspector;

/* Collective. `*complete` is false if a request to stop cut it short. `also` may be NULL. */
status scorer_run(scorer *s, holdout *h, const float *parameters, const inspector *also,
                  bool *complete);

/* Collective. Makes each rank's metrics those of all the ranks' rows. */
status scorer_merge(metrics *m, communicator *ranks);

/* The bytes that a scorer with these arguments would use. */
status scorer_measure(const model *m, const workplace *at, size_t threads, size_t rows,
                      size_t *bytes);

void scorer_free(scorer *s);
