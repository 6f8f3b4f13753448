/* Refusals of a run that is too large for its nodes. */
#include "train/capacity.h"

#include <math.h>

/* The rows take `bytes` over all ranks, and each rank needs `other_bytes` besides. A cache folder
 * that exists passes, since the rows may already be what fills the disk. */
static status check_data_fits(const workplace *at, double bytes, double other_bytes)
{
    const machine *m = &at->machine;
    double room = (double)m->node_memory - other_bytes * (double)m->node_ranks;
    double here = bytes * (double)m->node_ranks / (double)at->ranks->size;
    if (here <= room)
        return STATUS_OK;
    double disk = at->cache ? scratch_room(at->cache) : 0;
    if (at->cache && (here <= disk || file_is_folder(at->cache)))
        return STATUS_OK;
    if (at->cache)
        return REFUSE(
            "the data needs %.3g GB, of which %.3g GB would be on a node that has room for "
            "%.3g GB in memory and %.3g GB in the run folder: choose an --out on a larger "
            "disk, or use at least %.0f such nodes",
            bytes / 1e9, here / 1e9, room / 1e9, disk / 1e9, ceil(bytes / room));
    return REFUSE("the data needs %.3g GB in memory, of which %.3g GB would be on a node that has "
                  "room for %.3g GB: use at least %.0f such nodes, or %.2g of the rows",
                  bytes / 1e9, here / 1e9, room / 1e9, ceil(bytes / room), room / here);
}

/* The validation and test rows, as far as their sources know before they are read. */
static double held_out_rows(const problem *data)
{
    return (double)(data->validation ? data->validation->rows : 0) +
           (double)(data->test ? data->test->rows : 0);
}

/* A float for each raw value is near enough. */
status capacity_check_rows(const problem *data, const workplace *at)
{
    const schema *columns = data->rows->schema;
    double row_bytes =
        (double)((columns->inputs.width + columns->targets.width + 1) * sizeof(float));
    return check_data_fits(at, ((double)data->rows->rows + held_out_rows(data)) * row_bytes, 0);
}

status capacity_check_plan(const plan *p, const train_state *state, const problem *data,
                           const statistics *v, const workplace *at)
{
    const model *m = &state->model;
    size_t step_bytes = 0, arrays = 1 + (p->validation_rows || data->validation);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        arrays += optimiser_keeps(p->settings, i);
    double room = (double)at->machine.node_memory / (double)at->machine.node_ranks;
    if (p->settings->optimiser == OPTIMISER_BFGS)
        TRY(bfgs_check_network(&m->network, room));
    stepper planned = plan_stepper(p, state, at);
    TRY(stepper_measure(&planned, &step_bytes));
    if (p->settings->optimiser == OPTIMISER_BFGS)
        step_bytes += bfgs_state_bytes(&m->network);
    double network =
        (double)step_bytes + (double)(arrays * sizeof(float)) * (double)m->network.parameter_count;
    if (network > room)
        return REFUSE(
            "a network of %.3g weights needs %.3g GB on every rank, and each has %.3g GB: "
            "use fewer ranks per node, or a --hidden with at most %.2g weights",
            (double)m->network.weight_count, network / 1e9, room / 1e9,
            (double)m->network.weight_count * room / network);
    double rows =
        (double)v->rows[ROW_TRAINS] * (double)(shard_layout(m, p->refits).stride * sizeof(float)) +
        ((double)v->rows[ROW_VALIDATES] + held_out_rows(data)) * (double)holdout_row_bytes(m);
    return check_data_fits(at, rows, network);
}
