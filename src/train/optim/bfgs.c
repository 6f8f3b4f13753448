/* The steps of BFGS. All but the pass over the inverse Hessian is little work, and thread 0's. */
#include "train/optim/bfgs.h"

#include <math.h>
#include <string.h>

#include "train/optim/optimiser.h"

/* Self-scaling makes the inverse Hessian too large sooner than too small, so a whole move
 * overshoots about every other time. This share of it is nearly always accepted. */
static const double FIRST_LENGTH = 0.4;

/* While the loss is still high, more than this would hold all the weights at zero. */
static const double MOST_RELATIVE_DECAY = 1e-4;

static bool keeps(const settings *s, kept_array array)
{
    (void)s, (void)array;
    return false;
}

/* It has no rule for a single weight. */
const optimiser_method bfgs_method = {.keeps = keeps};

status bfgs_allocate(bfgs *b, pool *memory)
{
    b->hessian.size = bfgs_size(b->network);
    TRY(ALLOCATE(memory, b->sums, BFGS_SUM_GRADIENT + b->hessian.size));
    TRY(ALLOCATE(memory, b->product, b->hessian.size));
    return inverse_hessian_allocate(&b->hessian, memory);
}

/* In a fixed order, and with several sums at once. */
static double dot(const bfgs *b, const double *x, const double *y)
{
    double sums[TRIANGLE_TILE] = {0}, total = 0;
    for (size_t at = 0; at < b->state->size; at += TRIANGLE_TILE)
#pragma GCC unroll 8
        for (size_t i = 0; i < TRIANGLE_TILE; i++)
            sums[i] += x[at + i] * y[at + i];
    for (size_t i = 0; i < TRIANGLE_TILE; i++)
        total += sums[i];
    return total;
}

/* out = p x + q y, where `out` may be either. */
static void combine(const bfgs *b, double *out, double p, const double *x, double q,
                    const double *y)
{
    size_t size = b->state->size;
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        out[i] = p * x[i] + q * y[i];
}

static void pack(const network *n, double *vector, const float *array)
{
    for (const tensor *t = n->tensors; t < n->tensors + n->tensor_count; t++)
        for (size_t row = 0; row < t->rows; row++)
            for (size_t column = 0; column < t->columns; column++)
                *vector++ = array[t->offset + row * t->stride + column];
}

static void set_parameters(const bfgs *b, float *parameters, double length)
{
    const network *n = b->network;
    const double *point = b->state->vectors[BFGS_POINT],
                 *direction = b->state->vectors[BFGS_DIRECTION];
    for (const tensor *t = n->tensors; t < n->tensors + n->tensor_count; t++)
        for (size_t row = 0; row < t->rows; row++)
            for (size_t column = 0; column < t->columns; column++)
                parameters[t->offset + row * t->stride + column] =
                    (float)(*point++ + length * *direction++);
}

void bfgs_set_probe(const bfgs *b, float *parameters)
{
    set_parameters(b, parameters, b->state->numbers.line.length);
}

void bfgs_set_accepted(const bfgs *b, float *parameters)
{
    set_parameters(b, parameters, 0);
}

static double decay_of(const bfgs *b)
{
    return b->settings->weight_decay +
           fmin(MOST_RELATIVE_DECAY, b->settings->relative_decay * b->state->numbers.level);
}

void bfgs_start(bfgs *b, bfgs_state *state, const float *parameters)
{
    bfgs_numbers *numbers = &state->numbers;
    const settings *s = b->settings;
    b->state = state;
    b->hessian.tiles = state->tiles;
    if (!numbers->has_point)
        pack(b->network, state->vectors[BFGS_POINT], parameters);
    if (!numbers->has_point || numbers->decay != decay_of(b) ||
        numbers->smoothing != s->label_smoothing)
        numbers->line.length = 0;
    numbers->has_point = 1;
    numbers->decay = decay_of(b);
    numbers->smoothing = s->label_smoothing;
}

void bfgs_take_gradient(const bfgs *b, const float *gradient)
{
    pack(b->network, b->sums + BFGS_SUM_GRADIENT, gradient);
}

static double penalty(const bfgs *b, const double *point)
{
    return b->state->numbers.decay / 2 * dot(b, point, point);
}

double bfgs_loss(const bfgs *b)
{
    return b->state->numbers.line.start.loss - penalty(b, b->state->vectors[BFGS_POINT]);
}

/* The next step probes the point itself, and the inverse Hessian is the identity. */
static void begin_anew(bfgs_state *s)
{
    s->numbers.line.length = s->numbers.keep = 0;
    for (bfgs_vector v = BFGS_GRADIENT; v < BFGS_VECTORS; v++)
        memset(s->vectors[v], 0, s->size * sizeof(double));
}

void bfgs_restart(bfgs *b, const float *parameters, bool keeps_curvature)
{
    b->state->numbers.has_point = 0;
    if (!keeps_curvature) {
        begin_anew(b->state);
        b->state->numbers.level = 0;
    }
    bfgs_start(b, b->state, parameters);
}

/* Whether the probe is to be the new point. It leaves that point in `product`. */
static bool judge_probe(const bfgs *b)
{
    line_search *line = &b->state->numbers.line;
    double *const *v = b->state->vectors, *gradient = b->sums + BFGS_SUM_GRADIENT;
    combine(b, b->product, 1, v[BFGS_POINT], line->length, v[BFGS_DIRECTION]);
    combine(b, gradient, 1, gradient, b->state->numbers.decay, b->product);
    b->sums[BFGS_SUM_LOSS] += penalty(b, b->product);
    if (line->length == 0)
        return true;
    line_outcome outcome =
        line_search_judge(line, b->sums[BFGS_SUM_LOSS], dot(b, gradient, v[BFGS_DIRECTION]));
    if (outcome == LINE_FAILED)
        begin_anew(b->state);
    return outcome == LINE_FOUND;
}

/* What the old inverse Hessian is multiplied by, and the place in Broyden's family. Both are 1 for
 * plain BFGS. */
typedef struct {
    double keep, phi;
} broyden;

/* Al-Baali's choice. `b` and `h` are the curvature that the estimate expected along the move over
 * the curvature that was found, and the same for the inverse. Their product is at least 1. */
static broyden choose_update(double b, double h, size_t weights)
{
    double gap = fmax(b * h - 1, 1e-12);
    double least = fmin(1, h * (1 - sqrt(gap / (1 + gap))));
    double theta = fmax((least - 1) / gap, fmin(1 / least, (1 - b) / b));
    double sigma = 1 + theta * gap, shrink = fmin(1, 1 / b);
    double root = pow(fabs(sigma), 1 / (1 - (double)weights));
    double tau = theta <= 0 ? fmin(shrink * root, sigma) : shrink * fmin(root, 1 / theta);
    return (broyden){1 / tau, (1 - theta) / sigma};
}

/* Sets the change that is to wait, from the move to the probe. The direction was -H g, and
 * `product` is H times the new gradient, so their sum is H times the gradient's change. Afterwards
 * `product` is what the changed H will give. */
static void learn_curvature(const bfgs *b)
{
    bfgs_numbers *numbers = &b->state->numbers;
    double *const *v = b->state->vectors, *gradient = b->sums + BFGS_SUM_GRADIENT;
    double *move = v[BFGS_MOVE], *predicted = v[BFGS_PREDICTED], *change = v[BFGS_GRADIENT];
    double length = numbers->line.length;
    combine(b, change, 1, gradient, -1, change);
    combine(b, move, length, v[BFGS_DIRECTION], 0, move);
    combine(b, predicted, 1, b->product, 1, v[BFGS_DIRECTION]);
    double found = dot(b, change, move), expected = dot(b, change, predicted);
    broyden u = choose_update(-length * length * numbers->line.start.slope / found,
                              expected / found, b->state->size);
    double mixed = -u.keep * u.phi / found;
    combine(b, v[BFGS_MOVE_FACTOR], (1 - mixed * expected) / found, move, mixed, predicted);
    combine(b, v[BFGS_PREDICTED_FACTOR], mixed, move, u.keep * (u.phi - 1) / expected, predicted);
    numbers->keep = u.keep;
    combine(b, b->product, u.keep, b->product, dot(b, v[BFGS_MOVE_FACTOR], gradient), move);
    combine(b, b->product, 1, b->product, dot(b, v[BFGS_PREDICTED_FACTOR], gradient), predicted);
    combine(b, v[BFGS_POINT], 1, v[BFGS_POINT], 1, move);
}

/* Makes the probe the point, and begins a line from it. */
static void accept_probe(const bfgs *b)
{
    bfgs_state *s = b->state;
    double *const *v = s->vectors, *gradient = b->sums + BFGS_SUM_GRADIENT;
    bool is_first = s->numbers.keep == 0;
    s->numbers.keep = 1;
    memset(v[BFGS_MOVE], 0, s->size * sizeof(double));
    memset(v[BFGS_PREDICTED], 0, s->size * sizeof(double));
    if (s->numbers.line.length > 0)
        learn_curvature(b);
    memcpy(v[BFGS_GRADIENT], gradient, s->size * sizeof(double));
    combine(b, v[BFGS_DIRECTION], -1, b->product, 0, b->product);
    double slope = dot(b, gradient, v[BFGS_DIRECTION]);
    bool descends = slope < 0 && isfinite(slope) && s->numbers.keep > 0;
    /* The identity knows nothing of scale, so its first probe is at most one unit away. */
    s->numbers.line =
        line_search_begin(b->sums[BFGS_SUM_LOSS], descends ? slope : 0,
                          is_first ? fmin(FIRST_LENGTH, 1 / sqrt(-slope)) : FIRST_LENGTH);
    if (!descends) /* rounding has spoilt the estimate, or this is the minimum */
        begin_anew(s);
}

/* The decay changes only when the loss has halved, since the point must then be probed again. */
static void follow_loss(const bfgs *b)
{
    bfgs_numbers *numbers = &b->state->numbers;
    double loss = bfgs_loss(b);
    if (!(loss > 0) || (numbers->level > 0 && loss > numbers->level / 2))
        return;
    numbers->level = loss;
    if (decay_of(b) == numbers->decay)
        return;
    numbers->decay = decay_of(b);
    numbers->line.start.loss = loss + penalty(b, b->state->vectors[BFGS_POINT]);
    numbers->line.length = 0;
}

void bfgs_update(bfgs *b, member me, double *seconds)
{
    double *const *v = b->state->vectors;
    if (me.index == 0)
        b->accepts = judge_probe(b);
    member_wait(me);
    if (!b->accepts)
        return;
    hessian_change waiting = {b->state->numbers.keep,
                              {v[BFGS_MOVE], v[BFGS_PREDICTED]},
                              {v[BFGS_MOVE_FACTOR], v[BFGS_PREDICTED_FACTOR]}};
    inverse_hessian_multiply(&b->hessian, waiting, b->sums + BFGS_SUM_GRADIENT, b->product, me,
                             seconds);
    if (me.index > 0)
        return;
    accept_probe(b);
    follow_loss(b);
}
