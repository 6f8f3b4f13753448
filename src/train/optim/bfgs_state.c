/* What BFGS keeps from step to step, and the networks that it is small enough for. */
#include <math.h>
#include <stdio.h>

#include "train/optim/bfgs.h"

/* Here the inverse Hessian is 400 MB, and a run takes as many passes over it as it has weights, or
 * several times more. */
enum { MOST_WEIGHTS = 10000 };

/* The widest that all the hidden layers could be, or 0. */
static size_t widest_fit(const network *n, size_t most)
{
    size_t sizes[MOST_LAYERS + 1] = {n->layers[0].inputs}, width = 0;
    sizes[n->layer_count] = network_outputs(n);
    for (; n->layer_count > 1; width++) {
        for (size_t i = 1; i < n->layer_count; i++)
            sizes[i] = width + 1;
        network wider = network_shape(sizes, n->layer_count, n->activation, n->layer_norm);
        if (network_all_weights(&wider) > most)
            break;
    }
    return width;
}

status bfgs_check_network(const network *n, double room)
{
    if (n->table_rows)
        return REFUSE("--optimizer bfgs cannot train the embeddings of a column with many "
                      "categories: leave that column out, or use another optimizer");
    /* Half the room is left for the rows and the rest. */
    size_t most = (size_t)fmin(MOST_WEIGHTS, sqrt(room / sizeof(double)));
    if (network_all_weights(n) <= most)
        return STATUS_OK;
    size_t width = widest_fit(n, most);
    char remedy[32 + 8 * MOST_LAYERS] = "fewer inputs or outputs";
    for (size_t i = 1, at = 0; width && i < n->layer_count; i++)
        at += (size_t)snprintf(remedy + at, sizeof remedy - at, "%s%zu", at ? "," : "--hidden ",
                               width);
    return REFUSE("--optimizer bfgs keeps a number for every pair of weights, so it takes at most "
                  "%zu%s, and this network has %zu: use %s%s, or another optimizer",
                  most, most < MOST_WEIGHTS ? " in a rank's memory" : "", network_all_weights(n),
                  remedy, width ? " or less" : "");
}

size_t bfgs_size(const network *n)
{
    return round_up(network_all_weights(n), TRIANGLE_TILE);
}

status bfgs_state_allocate(bfgs_state *s, const network *n, pool *memory)
{
    *s = (bfgs_state){.size = bfgs_size(n)};
    for (bfgs_vector v = 0; v < BFGS_VECTORS; v++)
        TRY(ALLOCATE(memory, s->vectors[v], s->size));
    return ALLOCATE(memory, s->tiles, inverse_hessian_doubles(s->size));
}

void bfgs_state_release(bfgs_state *s, pool *memory)
{
    for (bfgs_vector v = 0; v < BFGS_VECTORS; v++)
        pool_release(memory, s->vectors[v]);
    pool_release(memory, s->tiles);
    *s = (bfgs_state){0};
}

size_t bfgs_state_bytes(const network *n)
{
    return BFGS_VECTORS * pool_footprint(bfgs_size(n) * sizeof(double)) +
           pool_footprint(inverse_hessian_doubles(bfgs_size(n)) * sizeof(double));
}

static status exchange(archive *a, const char *group, const char *name, double *values,
                       size_t count)
{
    char path[128];
    snprintf(path, sizeof path, "%s/%s", group, name);
    return archive_doubles(a, path, values, count);
}

status bfgs_state_exchange(bfgs_state *s, const network *n, pool *memory, archive *a,
                           const char *group)
{
    static const char *const names[BFGS_VECTORS] = {
        "point", "gradient", "direction", "move", "predicted", "move_factor", "predicted_factor"};
    if (!archive_is_writing(a)) {
        TRY(archive_check_room(a, (double)bfgs_size(n) * (double)bfgs_size(n) / 2));
        TRY(bfgs_state_allocate(s, n, memory));
    }
    TRY(exchange(a, group, "numbers", (double *)&s->numbers, sizeof s->numbers / sizeof(double)));
    for (bfgs_vector v = 0; v < BFGS_VECTORS; v++)
        TRY(exchange(a, group, names[v], s->vectors[v], s->size));
    return exchange(a, group, "inverse_hessian", s->tiles, inverse_hessian_doubles(s->size));
}
