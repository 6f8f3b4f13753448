/* How a rank's step is divided, and how its threads share it. docs/architecture.md has a picture.
 *
 * The rank's rows of a batch are cut into partial batches, and each of those into passes. These
 * cuts decide the order of the sums, so they depend only on the network and the rows. How threads
 * then share the work changes no bit: they form crews, which each take whole partial batches. In a
 * pass, a crew forms groups that each take some samples, and a group's members divide each layer's
 * units. formation.h chooses how many of each there are. */
#pragma once

#include "model/net/pass.h"

typedef struct {
    size_t rows;      /* a rank that has none takes one blank */
    size_t partials;  /* in a step */
    size_t passes;    /* in a partial batch */
    size_t pass_rows; /* in the longest pass */
} division;

division division_plan(const network *n, size_t rank_rows);

/* Which of the rank's rows a pass of a partial batch takes. */
range division_pass(const division *d, size_t partial, size_t pass);

/* The block of a layer's matrix whose gradient a member sums, or which it updates. */
weight_block division_block(const layer *l, const kernels *k, member me);

/* A block at the matrix's corner, with as many rows and columns as any member's. */
weight_block division_largest_block(const layer *l, const kernels *k, size_t members);

/* A member's even share of a layer's parameters. */
range division_parameters(const layer *l, member me);
