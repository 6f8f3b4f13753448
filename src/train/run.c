/* What the parts of a run share. */
#include "train/run.h"

#include <stdarg.h>
#include <unistd.h>

#include "cluster/cluster.h"

void run_tell(const run *r, run_event event, const char *text)
{
    if (cluster_leads())
        r->observer.tell(r->observer.context, r, event, text);
}

void run_say(const run *r, run_event event, const char *format, ...)
{
    char text[2 * STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    run_tell(r, event, text);
}

status run_note_settings(run *r, const char *key)
{
    if (json_object_set_new(r->now.notes, key, settings_to_json(&r->settings)))
        return REFUSE("a file or column name among the settings is not UTF-8 text: rename it");
    return STATUS_OK;
}

double run_seconds(const run *r)
{
    return r->seconds_before + stop_process_seconds();
}

double run_samples_per_second(const run *r)
{
    const double *seconds = r->now.state.seconds;
    double stepping = seconds[TIME_COMPUTE] + seconds[TIME_ALLREDUCE] + seconds[TIME_WAITING];
    return stepping > 0 ? r->now.state.samples / stepping : 0;
}

const float *run_current_parameters(const run *r)
{
    return r->settings.average > 0 && run_step(r) > 0 ? r->now.average : r->now.model.parameters;
}

const float *run_best_parameters(const run *r)
{
    if (r->calibrated)
        return r->calibrated;
    return r->validation_rows && r->now.state.best_step ? r->now.best : run_current_parameters(r);
}

void run_free(run *r)
{
    if (r->metrics_file)
        fclose(r->metrics_file);
    dataset_close(r->dataset);
    if (r->new_conversion)
        unlink(r->new_conversion);
    folder_release(&r->folder);
    metrics_free(&r->metrics);
    predictor_free(&r->predictor);
    stepper_free(&r->stepper);
    holdout_free(&r->test);
    holdout_free(&r->validation);
    pool_free(&r->shard.memory);
    census_free(&r->census);
    checkpoint_free(&r->now);
    settings_free(&r->settings);
    pool_free(&r->memory);
}
