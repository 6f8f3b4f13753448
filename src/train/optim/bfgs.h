/* A quasi-Newton method on all the rows at once: BFGS's self-scaled relative in Broyden's family.
 * docs/maths.md has the formulas.
 *
 * A step is one probe of a line search, so that every step costs one pass over the rows, and a run
 * can pause after any. The network's parameters are the point to probe while steps run, and the
 * last point accepted between them. */
#pragma once

#include "store/archive.h"
#include "train/optim/inverse_hessian.h"
#include "train/optim/line_search.h"
#include "train/settings/settings.h"

/* Vectors hold the weights in double precision, with no gaps between them. */
typedef enum {
    BFGS_POINT,
    BFGS_GRADIENT, /* there */
    BFGS_DIRECTION,
    /* The change that waits for the inverse Hessian. */
    BFGS_MOVE,      /* the last one accepted */
    BFGS_PREDICTED, /* the move that the inverse Hessian expected for that change of gradient */
    BFGS_MOVE_FACTOR,
    BFGS_PREDICTED_FACTOR,
    BFGS_VECTORS
} bfgs_vector;

/* All its members are finite doubles, and a checkpoint stores them in this order. */
typedef struct {
    line_search line;        /* of length zero while the point itself is to be probed */
    double has_point;        /* 0 to take the parameters as the point, or else 1 */
    double keep;             /* of the waiting change */
    double decay, smoothing; /* under which the line's losses were found */
    double level;            /* a recent loss, which --relative-decay multiplies */
} bfgs_numbers;

/* What goes from step to step. A zeroed one is empty, and a new one starts from the parameters. */
typedef struct {
    size_t size; /* of a vector: the weights, and then zeros to fill a tile */
    bfgs_numbers numbers;
    double *vectors[BFGS_VECTORS];
    double *tiles; /* of the inverse Hessian */
} bfgs_state;

/* Refuses a network that it cannot train, or not in `room` bytes. */
status bfgs_check_network(const network *n, double room);

size_t bfgs_size(const network *n);
status bfgs_state_allocate(bfgs_state *s, const network *n, pool *memory);
void bfgs_state_release(bfgs_state *s, pool *memory);
size_t bfgs_state_bytes(const network *n);

/* Writes it, or reads it into `memory`. */
status bfgs_state_exchange(bfgs_state *s, const network *n, pool *memory, archive *a,
                           const char *group);

/* What the ranks add up in a step. */
enum { BFGS_SUM_LOSS, BFGS_SUM_INTERRUPT, BFGS_SUM_GRADIENT = TRIANGLE_TILE };

typedef struct {
    /* Set by the caller, who owns them. */
    const settings *settings;
    const network *network;
    inverse_hessian hessian; /* its kernels and ranks */

    bfgs_state *state;
    double *sums;    /* of the probe */
    double *product; /* of the inverse Hessian and the probe's gradient */
    bool accepts;    /* the probe */
} bfgs;

status bfgs_allocate(bfgs *b, pool *memory);

/* Gives it the state that it is to change, which stays the caller's. */
void bfgs_start(bfgs *b, bfgs_state *state, const float *parameters);

/* Goes on from other parameters, or with other rows. */
void bfgs_restart(bfgs *b, const float *parameters, bool keeps_curvature);

/* Each of these sets the parameters: to the point that the next step probes, and to the last one
 * accepted. */
void bfgs_set_probe(const bfgs *b, float *parameters);
void bfgs_set_accepted(const bfgs *b, float *parameters);

/* Puts this rank's gradient, which is laid out like the parameters, in `sums`. */
void bfgs_take_gradient(const bfgs *b, const float *gradient);

/* Collective, and for every thread, once thread 0 has added up the ranks' `sums`. Only that thread
 * may read the state at once. It adds the time that it spends in MPI to `seconds`. */
void bfgs_update(bfgs *b, member me, double *seconds);

/* At the last point accepted, without the decay's penalty. */
double bfgs_loss(const bfgs *b);
