/* How a rank's threads divide a step between them. */
#include "train/step/division.h"

#include <math.h>
#include <stdlib.h>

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

/* The most crews for which waiting, while others take a last partial batch, adds at most an eighth.
 */
size_t division_crew_count(const division *d, size_t threads)
{
    size_t crews = size_min(d->partials, threads);
    while (threads % crews || 8 * (round_up(d->partials, crews) - d->partials) > d->partials)
        crews--;
    return crews;
}

weight_block division_block(const pass *p, size_t layer_index, member me)
{
    const layer *l = &p->network->layers[layer_index];
    size_t grain = size_max(PADDING, p->stages[layer_index].by_sample.width);
    size_t row_grains = divide_up(l->outputs, PADDING), column_grains = divide_up(l->inputs, grain);
    /* Of the grids that fit the members, the one with the smallest blocks. Whole rows win a near
     * tie. */
    size_t row_parts = 1, column_parts = 1, smallest = SIZE_MAX;
    for (size_t across = 1; across <= size_min(me.count, column_grains); across++) {
        size_t down = size_min(me.count / across, row_grains);
        size_t size = divide_up(row_grains, down) * divide_up(column_grains, across);
        if (size + size / 8 < smallest) {
            smallest = size;
            row_parts = down;
            column_parts = across;
        }
    }
    if (me.index >= row_parts * column_parts)
        return (weight_block){{0, 0}, {0, 0}};
    return (weight_block){range_part(l->outputs, PADDING, me.index % row_parts, row_parts),
                          range_part(l->inputs, grain, me.index / row_parts, column_parts)};
}

range division_parameters(const network *n, size_t layer_index, member me)
{
    const tensor *t = network_matrix(n, layer_index);
    range rows = range_part(t->rows, PADDING, me.index, me.count);
    return (range){t->offset + rows.begin * t->stride, me.index + 1 < me.count
                                                           ? t->offset + rows.end * t->stride
                                                           : n->layers[layer_index].parameters.end};
}

/* Rough cycles for the slowest thread to do one product. Every weight that it reads and another
 * thread updated, and every activation that another computed, comes from that one's cache. */
static double product_cycles(const pass *p, size_t rows, size_t depth, size_t samples, size_t parts,
                             size_t groups)
{
    const double fetch = 0.4, barrier = 2000;
    double mine = (double)size_min(rows, divide_up(divide_up(rows, PADDING), parts) * PADDING);
    double weights = mine * (double)depth, inputs = (double)depth * (double)samples;
    return weights * (double)samples / (2 * (double)p->kernels->lanes) +
           fetch * weights * (1 - 1 / (double)groups) +
           (parts > 1 ? fetch * inputs * (1 - 1 / (double)parts) + barrier : 0);
}

size_t division_group_size(const pass *p, size_t crew_size)
{
    size_t best = 1;
    double least = INFINITY;
    for (size_t parts = 1; parts <= crew_size; parts++) {
        if (crew_size % parts)
            continue;
        size_t groups = crew_size / parts;
        size_t mine = divide_up(divide_up(p->capacity, p->width), groups) * p->width;
        double cycles = 0;
        for (size_t i = 0; i < p->network->layer_count; i++) {
            const layer *l = &p->network->layers[i];
            cycles += product_cycles(p, l->outputs, l->inputs, mine, parts, groups);
            if (i > 0)
                cycles += product_cycles(p, l->inputs, l->outputs, mine, parts, groups);
        }
        if (cycles < least) {
            least = cycles;
            best = parts;
        }
    }
    return best;
}
