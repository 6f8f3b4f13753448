/* How a rank's threads divide a step between them. */
#include "train/step/division.h"

/* A partial batch has a gradient of its own, which another thread must then fetch. With just one,
 * threads fetch each other's activations instead. The smaller of the two is the faster, by up to
 * twice where cores share no cache. Passes bound the memory that activations need. */
division division_plan(const network *n, size_t rank_rows)
{
    enum { FEWEST_ROWS = 128, MOST_PARTIALS = 32 };
    size_t rows = size_max(rank_rows, 1);
    size_t worthwhile = size_max(FEWEST_ROWS, n->weight_count / (3 * n->unit_count));
    division d = {.partials = 1};
    while (d.partials < MOST_PARTIALS && rows >= 2 * d.partials * worthwhile)
        d.partials *= 2;
    size_t partial_rows = divide_up(rows, d.partials);
    d.passes = divide_up(partial_rows, size_clamp(2 * worthwhile, 256, 1024));
    d.pass_rows = divide_up(partial_rows, d.passes);
    if (d.partials * d.passes > 1)
        d.pass_rows = round_up(d.pass_rows, PADDING);
    return d;
}

static size_t padded_rows(division d)
{
    return d.partials * d.passes * d.pass_rows;
}

/* Passes of whole wide panels are about a tenth faster for each row, so they repay some blanks. */
division division_plan_whole(const network *n, size_t rank_rows)
{
    enum { PANEL = 64, MOST_PASS_ROWS = 256 };
    const division usual = division_plan(n, rank_rows);
    division best = usual;
    size_t least = padded_rows(usual) * (usual.pass_rows % PANEL ? 11 : 10);
    for (size_t partials = usual.partials; rank_rows && 2 * partials >= usual.partials && partials;
         partials /= 2) {
        size_t rows = divide_up(rank_rows, partials), passes = divide_up(rows, MOST_PASS_ROWS);
        division d = {partials, passes, round_up(divide_up(rows, passes), PANEL)};
        if (10 * padded_rows(d) < least) {
            least = 10 * padded_rows(d);
            best = d;
        }
    }
    return best;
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
