/* How a rank's threads divide a step between them. No division changes a bit of the result. */
#pragma once

#include "model/pass.h"

/* One of the threads in a parallel region. */
typedef struct {
    size_t index, count;
} member;

/* The rectangle of a layer's weights whose gradient one thread sums, and which it updates.
 * It starts at multiples of PADDING. Its first columns come with the rows' biases and gains. */
typedef struct {
    range rows, columns;
} piece;

piece team_piece(const pass *p, size_t layer_index, member me);

/* In the passes, threads form groups that each take some of the samples, and the threads of a
 * group divide each layer's units. Returns the group size that should be fastest. */
size_t team_group_size(const pass *p, size_t samples, size_t threads);

static inline void team_wait(member me)
{
    if (me.count > 1) {
#pragma omp barrier
    }
}
