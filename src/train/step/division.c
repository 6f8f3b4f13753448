/* How a rank's threads divide a step between them. */
#include "train/step/division.h"

/* A partial batch has a gradient of its own, which another thread must then fetch. With just one,
 * threads fetch each other's activations instead. The smaller of the two is the faster, by up to
 * twice where cores share no cache. Each further partial batch costs as much and saves less, so
 * their number grows with the root of the rows. Passes bound the memory that activations need. */
division division_plan(const network *n, size_t rank_rows)
{
    enum { FEWEST_ROWS = 96, MOST_PARTIALS = 32 };
    size_t rows = size_max(rank_rows, 1);
    size_t even = n->weight_count / (3 * n->unit_count); /* rows that are as much as a gradient */
    division d = {rows, .partials = 1};
    for (size_t more = 2; more <= MOST_PARTIALS; more *= 2)
        if (rows >= more * FEWEST_ROWS && rows >= more * more / 2 * even)
            d.partials = more;
    d.passes = divide_up(divide_up(rows, d.partials), size_clamp(4 * even, 256, 1024));
    d.pass_rows = range_longest_part(rows, PADDING, d.partials * d.passes);
    return d;
}

range division_pass(const division *d, size_t partial, size_t pass)
{
    return range_part(d->rows, PADDING, partial * d->passes + pass, d->partials * d->passes);
}

/* A layer's matrix, cut into blocks. */
typedef struct {
    size_t down, across;
    size_t column_grain; /* a panel of the activations that the gradient is summed from */
} grid;

/* Of the grids that fit the members, the one with the smallest blocks. Whole rows win a near tie.
 */
static grid choose_grid(const layer *l, const kernels *k, size_t members)
{
    grid best = {1, 1, size_max(PADDING, k->tile_width)};
    size_t row_grains = divide_up(l->outputs, PADDING), smallest = SIZE_MAX;
    size_t column_grains = divide_up(l->inputs, best.column_grain);
    for (size_t across = 1; across <= size_min(members, column_grains); across++) {
        size_t down = size_min(members / across, row_grains);
        size_t size = divide_up(row_grains, down) * divide_up(column_grains, across);
        if (size + size / 8 < smallest) {
            smallest = size;
            best = (grid){down, across, best.column_grain};
        }
    }
    return best;
}

weight_block division_block(const layer *l, const kernels *k, member me)
{
    grid g = choose_grid(l, k, me.count);
    if (me.index >= g.down * g.across)
        return (weight_block){{0, 0}, {0, 0}};
    return (weight_block){range_part(l->outputs, PADDING, me.index % g.down, g.down),
                          range_part(l->inputs, g.column_grain, me.index / g.down, g.across)};
}

weight_block division_largest_block(const layer *l, const kernels *k, size_t members)
{
    grid g = choose_grid(l, k, members);
    return (weight_block){{0, range_longest_part(l->outputs, PADDING, g.down)},
                          {0, range_longest_part(l->inputs, g.column_grain, g.across)}};
}

range division_parameters(const layer *l, member me)
{
    range part = range_part(range_length(l->parameters), PADDING, me.index, me.count);
    return (range){l->parameters.begin + part.begin, l->parameters.begin + part.end};
}
