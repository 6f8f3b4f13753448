/* How many threads take a step, and the crews and groups that they form. All three are chosen
 * together, from an estimate of the step's time. None of them changes a bit of the result.
 *
 * The counts need not divide each other. A thread that is left over from the groups still sums its
 * block of the gradient, and one that is left over from the crews still has its part of the update.
 */
#pragma once

#include "train/step/division.h"

/* What a step's time depends on, besides its threads. */
typedef struct {
    const network *network;
    const kernels *kernels;
    size_t rows; /* of this rank */
    bf16_layers bf16_layers;
    bool uses_muon;
    size_t hessian_doubles; /* BFGS's, of which each rank has a part */
    size_t ranks;
} workload;

typedef struct {
    size_t threads;
    size_t crews, crew_size;
    size_t groups, group_size; /* in each crew */
    double cycles;             /* the estimate for a step, without its Allreduce */
} formation;

/* The fastest formation of exactly this many threads. */
formation formation_arrange(const workload *w, size_t threads);

/* The fastest of at most this many. Fewer threads win a near tie. */
formation formation_choose(const workload *w, size_t most_threads);

/* A thread's post. Its members have no barriers yet. */
typedef struct {
    size_t crew, group; /* its crew in the rank, and its group in the crew */
    bool has_crew, has_group;
    member in_crew, in_group;
} post;

post formation_post(const formation *f, size_t thread);
