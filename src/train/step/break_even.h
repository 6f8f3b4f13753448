/* How many ranks a step repays, by an estimate of its time on each count. docs/clusters.md has the
 * model in words. */
#pragma once

#include "train/step/formation.h"

/* A job's steps, and the machine that they are taken on. */
typedef struct {
    workload work; /* its `rows` and `ranks` do not count */
    size_t batch, ranks;
    size_t threads, node_ranks; /* that each rank may use, and that fit a node */
    size_t exchanged;           /* floats in a step's Allreduce */
} spread;

typedef struct {
    size_t ranks;   /* all of the job's, unless half of them would be about as fast */
    bool is_faster; /* that many are faster than all, and not just about as fast */
    size_t batch;   /* one at which all would be well used, or 0 if none is needed or possible */
} break_even;

break_even break_even_find(spread s, size_t largest_batch);
