/* BFGS's estimate of the inverse Hessian: a dense symmetric matrix, divided among ranks and
 * threads.
 *
 * It is far larger than the vectors, so a step passes over it just once. A change waits for the
 * next product, and is made on the way. */
#pragma once

#include "base/threads.h"
#include "cluster/communicator.h"
#include "kernels/kernels.h"

typedef struct {
    /* Set by the caller, who owns them. */
    const kernels *kernels;
    const communicator *ranks;
    size_t size;   /* a multiple of TRIANGLE_TILE */
    double *tiles; /* of the whole triangle; only this rank's strips are kept up to date */

    /* A part is some strips, with a sum of its own. The parts decide the order of the sums, so
     * their number does not follow the threads. */
    size_t parts; /* on each rank */
    double *sums; /* [parts][size] */
    size_t passes;
} inverse_hessian;

/* The matrix becomes keep x itself + left[0] right[0]^T + left[1] right[1]^T. With a `keep` of
 * zero, the identity takes the place of that first term. */
typedef struct {
    double keep;
    const double *left[2], *right[2];
} hessian_change;

static inline size_t inverse_hessian_doubles(size_t size)
{
    return triangle_offset(size / TRIANGLE_TILE);
}

status inverse_hessian_allocate(inverse_hessian *h, pool *memory);

/* Collective, and for every thread. Makes the change, and then out = the matrix x in. Only thread 0
 * may read `out` at once. It adds the time that it spends in MPI to `seconds`. */
void inverse_hessian_multiply(inverse_hessian *h, hessian_change change, const double *in,
                              double *out, member me, double *seconds);

/* Collective. Brings every rank's whole matrix up to date. */
status inverse_hessian_gather(const inverse_hessian *h, communicator *ranks);
