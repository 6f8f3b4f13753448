/* How a rank's step is divided, and how its threads share it.
 *
 * The rank's rows of a batch are cut into slabs, and a slab into passes. These cuts decide the
 * order of the sums, so they depend only on the network and the rows. How threads then share the
 * work changes no bit: they form crews, which each take whole slabs. In a pass, a crew forms
 * groups that each take some samples, and a group's threads divide each layer's units. */
#pragma once

#include "model/pass.h"

typedef struct {
    size_t slabs, passes; /* in a step, and in a slab */
    size_t pass_rows;
} division;

/* One of some threads that work together. */
typedef struct {
    size_t index, count;
} member;

/* The rectangle of a layer's weights whose gradient one thread sums, or which it updates.
 * It starts at multiples of PADDING. Its first columns come with the rows' biases and gains. */
typedef struct {
    range rows, columns;
} piece;

division team_divide(const network *n, size_t rank_rows);

/* Each divides the number of threads that it is given. */
size_t team_crew_count(const division *d, size_t threads);
size_t team_group_size(const pass *p, size_t samples, size_t threads);

piece team_piece(const pass *p, size_t layer_index, member me);

/* A thread's rows of a layer's matrix, as a range of the parameters. The last has the vectors too.
 */
range team_span(const network *n, size_t layer_index, member me);

/* A barrier for all of the rank's threads, so every crew must reach the same ones. */
static inline void team_wait(member me)
{
    if (me.count > 1) {
#pragma omp barrier
    }
}
