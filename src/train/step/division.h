/* How a rank's step is divided, and how its threads share it. docs/architecture.md has a picture.
 *
 * The rank's rows of a batch are cut into partial batches, and each of those into passes. These
 * cuts decide the order of the sums, so they depend only on the network and the rows. How threads
 * then share the work changes no bit: they form crews, which each take whole partial batches. In a
 * pass, a crew forms groups that each take some samples, and a group's members divide each layer's
 * units. */
#pragma once

#include "model/net/pass.h"

typedef struct {
    size_t partials; /* in a step */
    size_t passes;   /* in a partial batch */
    size_t pass_rows;
} division;

division division_plan(const network *n, size_t rank_rows);

/* How many crews a rank's threads form. It is a divisor of `threads`. */
size_t division_crew_count(const division *d, size_t threads);

/* How many threads make a group in this pass. It is a divisor of `crew_size`. */
size_t division_group_size(const pass *p, size_t crew_size);

/* The block of a layer's matrix whose gradient a member sums, or which it updates. */
weight_block division_block(const pass *p, size_t layer_index, member me);

/* A member's rows of a layer's matrix, as a range of the parameters. The last member's range
 * takes in the layer's vectors too. */
range division_parameters(const network *n, size_t layer_index, member me);
