/* BFGS's estimate of the inverse Hessian. */
#include "train/optim/inverse_hessian.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

/* A part of this many doubles is worth its own sum, and a few such parts fit in L2. */
enum { PART_DOUBLES = 16384, MOST_PARTS = 64 };

status inverse_hessian_allocate(inverse_hessian *h, pool *memory)
{
    size_t mine = inverse_hessian_doubles(h->size) / h->ranks->size;
    for (h->parts = 1; h->parts < MOST_PARTS && mine >= 2 * h->parts * PART_DOUBLES;)
        h->parts *= 2;
    return ALLOCATE(memory, h->sums, h->parts * h->size);
}

/* Strips lengthen down the triangle, so equal areas end at square roots. */
static size_t first_strip(const inverse_hessian *h, size_t part)
{
    double share = (double)(h->ranks->rank * h->parts + part) / (double)(h->ranks->size * h->parts);
    return (size_t)round(sqrt(share) * (double)h->size / TRIANGLE_TILE);
}

static void clear_strips(const inverse_hessian *h, range strips)
{
    size_t first = triangle_offset(strips.begin);
    memset(h->tiles + first, 0, (triangle_offset(strips.end) - first) * sizeof *h->tiles);
}

static void make_identity(const inverse_hessian *h, range strips)
{
    clear_strips(h, strips);
    for (size_t strip = strips.begin; strip < strips.end; strip++) {
        double *last = h->tiles + triangle_offset(strip + 1) - TRIANGLE_TILE_DOUBLES;
        for (size_t i = 0; i < TRIANGLE_TILE; i++)
            last[i * TRIANGLE_TILE + i] = 0.5;
    }
}

static void multiply_part(const inverse_hessian *h, hessian_change c, const double *in, size_t part)
{
    range strips = {first_strip(h, part), first_strip(h, part + 1)};
    double *sum = h->sums + part * h->size;
    memset(sum, 0, strips.end * TRIANGLE_TILE * sizeof *sum);
    if (c.keep == 0)
        make_identity(h, strips);
    h->kernels->change_and_multiply(&(triangle_pass){h->tiles,
                                                     c.keep == 0 ? 1 : c.keep,
                                                     {c.left[0], c.left[1]},
                                                     {c.right[0], c.right[1]},
                                                     in,
                                                     sum},
                                    strips);
}

static void add_parts(const inverse_hessian *h, range rows, double *restrict out)
{
    memset(out + rows.begin, 0, range_length(rows) * sizeof *out);
    for (size_t part = 0; part < h->parts; part++) {
        const double *sum = h->sums + part * h->size;
        size_t end = size_min(rows.end, first_strip(h, part + 1) * TRIANGLE_TILE);
#pragma omp simd
        for (size_t i = rows.begin; i < end; i++)
            out[i] += sum[i];
    }
}

/* A thread takes its parts forwards and backwards in turn, to begin with those still in its cache.
 */
void inverse_hessian_multiply(inverse_hessian *h, hessian_change change, const double *in,
                              double *out, member me, double *seconds)
{
    range mine = range_part(h->parts, 1, me.index, me.count);
    for (size_t i = 0; i < range_length(mine); i++)
        multiply_part(h, change, in, h->passes % 2 ? mine.end - 1 - i : mine.begin + i);
    member_wait(me);
    add_parts(h, range_part(h->size, TRIANGLE_TILE, me.index, me.count), out);
    member_wait(me);
    if (me.index > 0)
        return;
    h->passes++;
    double start = clock_seconds();
    communicator_sum_in_step(h->ranks, out, h->size);
    *seconds += h->ranks->size > 1 ? clock_seconds() - start : 0;
}

/* Each value comes from one rank, and the others add zeros, which is exact. */
status inverse_hessian_gather(const inverse_hessian *h, communicator *ranks)
{
    clear_strips(h, (range){0, first_strip(h, 0)});
    clear_strips(h, (range){first_strip(h, h->parts), h->size / TRIANGLE_TILE});
    return communicator_sum(ranks, h->tiles, inverse_hessian_doubles(h->size));
}
