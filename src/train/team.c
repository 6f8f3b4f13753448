/* How a rank's threads divide a step between them. */
#include "train/team.h"

#include <math.h>
#include <stdlib.h>

piece team_piece(const pass *p, size_t layer_index, member me)
{
    const layer *l = &p->network->layers[layer_index];
    size_t grain = size_max(PADDING, p->stages[layer_index].by_sample.width);
    size_t row_grains = divide_up(l->outputs, PADDING), column_grains = divide_up(l->inputs, grain);
    /* Of the grids that fit the team, the one with the smallest pieces; whole rows if it is close.
     */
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
        return (piece){{0, 0}, {0, 0}};
    return (piece){range_part(l->outputs, PADDING, me.index % row_parts, row_parts),
                   range_part(l->inputs, grain, me.index / row_parts, column_parts)};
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

size_t team_group_size(const pass *p, size_t samples, size_t threads)
{
    if (getenv("PARTS"))
        return atoi(getenv("PARTS"));
    size_t best = 1;
    double least = INFINITY;
    for (size_t parts = 1; parts <= threads; parts++) {
        if (threads % parts)
            continue;
        size_t groups = threads / parts;
        size_t mine = divide_up(divide_up(samples, p->width), groups) * p->width;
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
