/* Where more ranks stop making a step faster. */
#include "train/step/break_even.h"

#include <math.h>

#include "cluster/communicator.h"

/* In cycles. Those between nodes are of a fast network, so a slow one repays still fewer ranks. */
typedef struct {
    double latency, each_float;
} link_price;

static const link_price WITHIN_NODE = {3000, 0.8}, BETWEEN_NODES = {15000, 4};

/* Times that differ by less than this are about the same, and ranks are well used if half of them
 * would take this much longer. */
static const double ABOUT = 1.1, WELL_USED = 1.4;

static double allreduce_cycles(const spread *s, size_t ranks)
{
    link_price price = ranks <= s->node_ranks ? WITHIN_NODE : BETWEEN_NODES;
    double messages = (double)divide_up(s->exchanged, message_values(ranks));
    return 2 * messages * log2((double)ranks) * price.latency +
           2 * (1 - 1 / (double)ranks) * (double)s->exchanged * price.each_float;
}

static double step_cycles(const spread *s, size_t ranks)
{
    workload each = s->work;
    each.rows = divide_up(s->batch, ranks);
    each.ranks = ranks;
    return formation_choose(&each, s->threads).cycles + allreduce_cycles(s, ranks);
}

/* How much longer the step would take on the best of half the ranks, a quarter of them and so on.
 */
static double loss_on_fewer(const spread *s)
{
    double least = INFINITY;
    for (size_t ranks = s->ranks / 2; ranks; ranks /= 2)
        least = fmin(least, step_cycles(s, ranks));
    return least / step_cycles(s, s->ranks);
}

break_even break_even_find(spread s, size_t largest_batch)
{
    double loss = loss_on_fewer(&s), all = step_cycles(&s, s.ranks);
    break_even found = {.ranks = s.ranks};
    if (loss > ABOUT)
        return found;
    double enough = all * fmin(ABOUT * loss, fmax(loss, 1));
    for (found.ranks = 1; step_cycles(&s, found.ranks) > 1.001 * enough;)
        found.ranks++;
    found.is_faster = step_cycles(&s, found.ranks) < all;
    while (!found.batch && (s.batch *= 2) <= largest_batch)
        found.batch = loss_on_fewer(&s) >= WELL_USED ? s.batch : 0;
    return found;
}
