/* Choosing a step's threads, crews and groups. */
#include "train/step/formation.h"

#include <math.h>

#include "train/optim/muon.h"

/* Rough prices in cycles. */
static const double FETCH = 0.8;     /* a float from another core's cache */
static const double GATHER = 6;      /* a vector of inputs, into its panels */
static const double ACTIVATION = 20; /* a vector of units, forward and backward */
static const double UPDATE = 16;     /* a vector of weights */
static const double HESSIAN = 0.5;   /* a double of the inverse Hessian */

/* Threads arrive at one counter, one after another. */
static double barrier_cycles(size_t threads)
{
    return threads > 1 ? 2000 + 50 * (double)threads : 0;
}

/* The cycles to fetch what `writers` threads wrote, for one of them. */
static double fetch_cycles(double floats, size_t writers)
{
    return FETCH * floats * (1 - 1 / (double)writers);
}

static double largest_part(size_t count, size_t grain, size_t parts)
{
    return (double)range_longest_part(count, grain, parts);
}

/* A workload, as its passes see it. */
typedef struct {
    const workload *work;
    division division;
    size_t width, capacity; /* samples in a panel, and in a pass */
    double lanes;
} shape;

static shape shape_of(const workload *w)
{
    division d = division_plan(w->network, w->rows);
    size_t width = pass_panel_width(w->kernels, d.pass_rows);
    return (shape){w, d, width, round_up(d.pass_rows, w->kernels->lanes),
                   (double)w->kernels->lanes};
}

/* A core makes two vectors of multiply-adds in a cycle, and the CPU's bf16 doubles that. */
static double multiply_cycles(const shape *s, size_t layer_index, double products)
{
    bool is_doubled =
        s->work->kernels->native_bf16 && layer_is_bf16(s->work->bf16_layers, layer_index);
    return products / (s->lanes * (is_doubled ? 4 : 2));
}

/* One product of the first phase. Its weights come from the threads that updated them, and its
 * activations from the group's other members. */
static double product_cycles(const shape *s, const formation *f, size_t layer_index, size_t units,
                             size_t depth)
{
    double samples = largest_part(s->capacity, s->width, f->groups);
    double weights = largest_part(units, PADDING, f->group_size) * (double)depth;
    return multiply_cycles(s, layer_index, weights * samples) +
           fetch_cycles(weights, f->threads / f->group_size) +
           fetch_cycles((double)depth * samples, f->group_size) + barrier_cycles(f->group_size);
}

/* Forward and backward, for the slowest thread. */
static double propagation_cycles(const shape *s, const formation *f)
{
    const network *n = s->work->network;
    double samples = largest_part(s->capacity, s->width, f->groups);
    double gathered = largest_part((size_t)samples, s->work->kernels->lanes, f->group_size);
    double cycles = GATHER * gathered * (double)n->layers[0].inputs / s->lanes;
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        cycles +=
            product_cycles(s, f, i, l->outputs, l->inputs) +
            ACTIVATION * largest_part(l->outputs, PADDING, f->group_size) * samples / s->lanes;
        if (i > 0)
            cycles += product_cycles(s, f, i, l->inputs, l->outputs);
    }
    return cycles + barrier_cycles(f->group_size);
}

/* Summing a pass's gradient, between the crew's two barriers. */
static double summing_cycles(const shape *s, size_t crew_size)
{
    const network *n = s->work->network;
    double cycles = 2 * barrier_cycles(crew_size), samples = (double)s->capacity;
    for (size_t i = 0; i < n->layer_count; i++) {
        weight_block b = division_largest_block(&n->layers[i], s->work->kernels, crew_size);
        double rows = (double)b.rows.end, columns = (double)b.columns.end;
        cycles += multiply_cycles(s, i, rows * columns * samples) +
                  fetch_cycles((rows + columns) * samples, crew_size);
    }
    return cycles;
}

/* For one rank. Small matrices go to one thread each, and all threads share a large one by its
 * rows. */
static double muon_cycles_on(const shape *s, size_t threads, const size_t *makers, size_t rank)
{
    const network *n = s->work->network;
    double shared = barrier_cycles(threads), own[MOST_LAYERS] = {0}, longest = 0;
    for (size_t i = 0; i + 1 < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        size_t rows = size_min(l->inputs, l->outputs);
        double cycles = makers[i] == rank ? muon_products(l) / (2 * s->lanes) : 0;
        if (muon_is_shared(l))
            shared += cycles * largest_part(rows, PADDING, threads) / (double)rows +
                      (cycles > 0 ? MUON_BARRIERS * barrier_cycles(threads) : 0);
        else
            longest = fmax(longest, own[i % threads] += cycles);
    }
    return shared + longest;
}

static double muon_cycles(const shape *s, size_t threads)
{
    const network *n = s->work->network;
    size_t makers[MOST_LAYERS];
    double longest = 0;
    muon_deal(n, s->work->ranks, makers);
    for (size_t i = 0; i + 1 < n->layer_count; i++)
        longest = fmax(longest, muon_cycles_on(s, threads, makers, makers[i]));
    return longest;
}

/* Adding up the partial batches' gradients. In a lone crew a thread adds only what it has just
 * summed. Several crews wait for each other, and fetch each other's sums. */
static double joining_cycles(const shape *s, const formation *f)
{
    if (s->division.partials == 1)
        return 0;
    double added = (double)(s->division.partials * network_table_offset(s->work->network)) /
                   (double)f->threads;
    return added / s->lanes +
           (f->crews > 1 ? fetch_cycles(added, f->threads) + 3 * barrier_cycles(f->threads) : 0);
}

static double update_cycles(const shape *s, size_t threads)
{
    const network *n = s->work->network;
    double cycles = 0;
    for (size_t i = 0; i < n->layer_count; i++) {
        weight_block b = division_largest_block(&n->layers[i], s->work->kernels, threads);
        cycles += UPDATE * (double)(b.rows.end * b.columns.end) / s->lanes;
    }
    if (s->work->hessian_doubles)
        cycles += HESSIAN * (double)s->work->hessian_doubles / (double)(threads * s->work->ranks) +
                  4 * barrier_cycles(threads);
    return cycles + (s->work->uses_muon ? muon_cycles(s, threads) : 0);
}

/* The best groups for these crews. Its `cycles` are those of one pass. */
static formation form_groups(const shape *s, size_t threads, size_t crews)
{
    const network *n = s->work->network;
    size_t crew_size = threads / crews, widest = 0;
    for (size_t i = 0; i < n->layer_count; i++)
        widest = size_max(widest, n->layers[i].outputs);
    formation best = {.cycles = INFINITY};
    for (size_t size = 1; size <= size_min(crew_size, divide_up(widest, PADDING)); size++) {
        formation f = {threads,   crews,
                       crew_size, size_min(crew_size / size, divide_up(s->capacity, s->width)),
                       size,      0};
        f.cycles = propagation_cycles(s, &f);
        best = f.cycles < best.cycles ? f : best;
    }
    best.cycles += summing_cycles(s, crew_size);
    return best;
}

formation formation_arrange(const workload *w, size_t threads)
{
    const shape s = shape_of(w);
    size_t partials = s.division.partials;
    formation best = {.cycles = INFINITY};
    for (size_t crews = 1; crews <= size_min(partials, threads); crews++) {
        size_t turns = divide_up(partials, crews);
        if (divide_up(partials, turns) < crews) /* fewer and larger crews take as few turns */
            continue;
        formation f = form_groups(&s, threads, crews);
        f.cycles = f.cycles * (double)(turns * s.division.passes) + joining_cycles(&s, &f);
        best = f.cycles < best.cycles ? f : best;
    }
    best.cycles += update_cycles(&s, threads);
    return best;
}

formation formation_choose(const workload *w, size_t most_threads)
{
    formation best = formation_arrange(w, 1);
    for (size_t threads = 2; threads <= most_threads; threads++) {
        formation f = formation_arrange(w, threads);
        best = f.cycles < 0.97 * best.cycles ? f : best;
    }
    return best;
}

post formation_post(const formation *f, size_t thread)
{
    size_t place = thread % f->crew_size;
    post p = {.crew = thread / f->crew_size,
              .group = place / f->group_size,
              .in_crew = {place, f->crew_size, NULL},
              .in_group = {place % f->group_size, f->group_size, NULL}};
    p.has_crew = p.crew < f->crews;
    p.has_group = p.has_crew && p.group < f->groups;
    return p;
}
