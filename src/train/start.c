/* From a plan to a run that is ready for its next step. */
#include "train/start.h"

#include <unistd.h>

#include "cluster/cluster.h"
#include "train/outputs.h"
#include "train/resume.h"
#include "train/sample.h"
#include "train/task.h"

/* Reads a file of held-out rows, if there is one, and tells whether it is what it was before. */
static status read_holdout(run *r, holdout *h, const char *path, size_t *rows,
                           uint64_t *fingerprint, bool *differs)
{
    uint64_t found = 0;
    h->model = &r->now.model;
    if (path)
        TRY(shard_load_holdout(h, path, &r->settings.reading, &r->loading, &found, rows));
    *differs = r->resumed && found != *fingerprint;
    *fingerprint = found;
    return STATUS_OK;
}

status start_read_holdouts(run *r)
{
    const settings *s = &r->settings;
    run_state *state = &r->now.state;
    size_t test_rows = 0;
    bool differs = false;
    TRY(read_holdout(r, &r->validation, s->validation_data, &r->validation_rows,
                     &state->validation_fingerprint, &differs));
    if (differs) {
        status_set_message("the validation data differs from the data that it was validated on");
        return resume_refuse_difference(r);
    }
    TRY(read_holdout(r, &r->test, s->test_data, &test_rows, &state->test_fingerprint, &differs));
    r->settings_changed |= differs;
    if (differs && !s->resume) {
        status_set_message("the test data differs from the data that it was given");
        return resume_refuse_difference(r);
    }
    return STATUS_OK;
}

static status start_weights(run *r)
{
    checkpoint *c = &r->now;
    model *m = &c->model;
    if (!m->parameters) {
        TRY(ALLOCATE(&m->memory, m->parameters, m->network.parameter_count));
        network_initialise(&m->network, m->parameters, r->settings.seed);
        if (r->settings.preset != PRESET_PLAIN)
            task_centre_outputs(m, &r->census);
    }
    if (!c->best)
        TRY(ALLOCATE(&c->memory, c->best, m->network.parameter_count));
    TRY(stepper_start(&r->stepper, (weights){m->parameters, c->first, c->second, c->average}));
    pool_release(&m->memory, m->parameters);
    pool_release(&c->memory, c->first);
    pool_release(&c->memory, c->second);
    pool_release(&c->memory, c->average);
    const weights *live = &r->stepper.optimiser.weights;
    m->parameters = live->parameters;
    c->first = live->first;
    c->second = live->second;
    c->average = live->average;
    return STATUS_OK;
}

/* The lead's. An old run is moved only when the new one is sure to start. */
static status clear_folder(run *r)
{
    const char *file = folder_any_file(&r->folder), *aside = NULL;
    if (file && r->settings.fresh) {
        TRY(folder_move_aside(&r->folder, &r->memory, &aside));
        run_say(r, EVENT_NOTE, "The old run is now in %s.", aside);
    } else if (file && !r->folder.was_inspected) {
        return REFUSE("another job has started in %s: choose another folder with --out",
                      r->folder.path);
    }
    if (r->fresh_mark)
        unlink(r->fresh_mark);
    return STATUS_OK;
}

status start_training(run *r)
{
    if (cluster_leads())
        TRY(folder_claim(&r->folder));
    TRY(shard_load(&r->shard, &r->validation, r->dataset, &r->census, r->stepper.batches.owned,
                   &r->loading));
    dataset_close(r->dataset);
    r->dataset = NULL;
    TRY(start_weights(r));
    census_free(&r->census);
    TRY(predictor_start(&r->predictor, &r->now.model, r->machine.kernels,
                        r->settings.threads ? r->settings.threads : r->machine.threads,
                        size_max(r->validation.count, r->test.count)));
    TRY(sample_take(r));
    TRY(metrics_start(&r->metrics, &r->now.model.targets));
    if (!r->resumed)
        TRY(outputs_start_history(r));
    TRY(cluster_agree(STATUS_OK));
    r->now.state.seconds[TIME_LOAD] += r->load_seconds = stop_process_seconds();
    r->first_step = run_step(r);
    return cluster_leads() ? clear_folder(r) : STATUS_OK;
}
