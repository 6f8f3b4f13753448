/* The memory that training takes. What the process holds already is measured, and what is still to
 * come is counted by the code that will allocate it. */
#include "train/footprint.h"

#include <math.h>

#include "base/cpus.h"

enum {
    WRITING_BYTES = 1 << 20, /* HDF5's code and caches, on the first checkpoint */
    THREAD_BYTES = 16 << 10  /* of a thread's stack that it uses */
};

/* The parameters, and the arrays like them, that the state does not hold yet. */
static size_t count_new_arrays(const trainer *t)
{
    const train_state *state = t->state;
    bool validates = t->plan.validation_rows > 0;
    size_t count = !state->model.parameters + (validates && !state->best) +
                   (validates && t->settings->label_smoothing > 0 && !state->calibrated);
    for (kept_array i = 0; i < KEPT_KINDS; i++)
        count += optimiser_keeps(t->settings, i) && !state->kept[i];
    return count;
}

static status count_to_come(const trainer *t, size_t *bytes)
{
    const model *m = &t->state->model;
    size_t split_off = divide_up(t->statistics.rows[ROW_VALIDATES], t->at.ranks->size);
    size_t scored = size_max(split_off + t->validation.mine.count, t->test.mine.count);
    size_t row_floats =
        t->plan.refits ? model_row_layout(m, true).stride + 1 : shard_layout(m).stride;
    size_t shard_floats = range_length(t->plan.order.owned) * row_floats;
    size_t stepping = 0, scoring = 0;
    stepper planned = plan_stepper(&t->plan, t->state, &t->at);
    TRY(stepper_measure(&planned, &stepping));
    TRY(scorer_measure(m, &t->at, t->plan.all_threads, scored, &scoring));
    *bytes = count_new_arrays(t) * pool_footprint(m->network.parameter_count * sizeof(float)) +
             pool_footprint(shard_floats * sizeof(float)) + split_off * holdout_row_bytes(m) +
             stepping + scoring + t->plan.all_threads * THREAD_BYTES;
    if (t->settings->optimiser == OPTIMISER_BFGS && !t->state->bfgs.size)
        *bytes += bfgs_state_bytes(&m->network);
    return STATUS_OK;
}

status footprint_of_trainer(const trainer *t, double *bytes)
{
    const model *m = &t->state->model;
    size_t to_come = 0;
    TRY(count_to_come(t, &to_come));
    *bytes = (double)(to_come + m->memory.bytes + t->statistics.memory.bytes +
                      t->validation.mine.count * holdout_row_bytes(m));
    return STATUS_OK;
}

status footprint_estimate(const trainer *t, double *bytes)
{
    size_t to_come = 0;
    TRY(count_to_come(t, &to_come));
    *bytes = fmax(cpus_memory_held() + (double)(to_come + WRITING_BYTES), cpus_memory_peak());
    return STATUS_OK;
}
