/* The files that a run writes. */
#include "train/outputs.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "cluster/cluster.h"
#include "model/description.h"
#include "store/store.h"
#include "train/sample.h"

static status write_json(json_t *object, const char *format, const char *path)
{
    pool scratch = {0};
    const char *text = NULL;
    json_object_set_new(object, "format", json_string(format));
    json_object_set_new(object, "format_version", json_integer(STORE_FORMAT_VERSION));
    status s = json_to_text(object, JSON_FOR_PEOPLE, &scratch, &text);
    if (s == STATUS_OK)
        s = file_write(path, text, strlen(text));
    pool_free(&scratch);
    return s;
}

static json_t *summarise(const run *r, const char *status_name)
{
    const run_state *state = &r->now.state;
    const stepper *t = &r->stepper;
    json_t *seconds = json_object();
    for (int i = 0; i < TIME_KINDS; i++)
        json_object_set_new(seconds, time_names[i],
                            json_real(round(state->seconds[i] * 1e6) / 1e6));
    size_t best_step = r->validation_rows && state->best_step ? state->best_step : run_step(r);
    // clang-format off
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:I, s:I, s:f, s:I, s:I, s:s, s:s, s:I, s:I, s:I, s:f,"
                     " s:o, s:O?, s:O?, s:O?}",
        "status", status_name,
        "task", task_names[r->settings.task],
        "step", (json_int_t)run_step(r),
        "epoch", (json_int_t)(run_step(r) / t->batches.steps),
        "steps_per_epoch", (json_int_t)t->batches.steps,
        "total_steps", (json_int_t)t->schedule.total_steps,
        "best_step", (json_int_t)best_step,
        "best_epoch", run_epochs(r, best_step),
        "ranks", (json_int_t)cluster_size(),
        "threads", (json_int_t)t->threads,
        "isa", isa_names[t->kernels->isa],
        "precision", t->rounding == ROUNDING_NONE ? "fp32" : "bf16",
        "weights", (json_int_t)r->now.model.network.weight_count,
        "train_rows", (json_int_t)t->batches.rows,
        "validation_rows", (json_int_t)r->validation_rows,
        "samples_per_second", round(run_samples_per_second(r)),
        "seconds", seconds,
        "resumes", json_object_get(r->now.notes, "resumes"),
        "validation", json_object_get(r->now.notes, "validation"),
        "test", json_object_get(r->now.notes, "test"));
    // clang-format on
}

static status publish_model(const run *r)
{
    TRY(model_save(&r->now.model, run_best_parameters(r), r->folder.files[FILE_MODEL]));
    if (!r->sample)
        return STATUS_OK;
    json_t *sample = NULL;
    TRY(sample_predict(r, &sample));
    return write_json(sample, "ffnn-sample", r->folder.files[FILE_SAMPLE]);
}

status outputs_publish(run *r, const char *status_name)
{
    const char *const *files = r->folder.files;
    if (r->metrics_file)
        fclose(r->metrics_file);
    r->metrics_file = NULL;
    if (run_best_parameters(r) == r->now.best || strcmp(status_name, "diverged") != 0)
        TRY(publish_model(r));
    TRY(file_write(files[FILE_METRICS], r->now.history, r->now.history_length));
    if (!r->settings_are_written)
        TRY(write_json(settings_to_json(&r->settings), "ffnn-settings", files[FILE_SETTINGS]));
    r->settings_are_written = true;
    return write_json(summarise(r, status_name), "ffnn-summary", files[FILE_SUMMARY]);
}

status outputs_save(run *r, const char *status_name)
{
    replacement draft;
    r->now.state.seconds[TIME_TOTAL] = run_seconds(r);
    TRY(run_note_settings(r, "settings"));
    TRY(checkpoint_write(&r->now, r->folder.files[FILE_CHECKPOINT], &draft));
    TRY(folder_commit_checkpoint(&r->folder, &draft));
    r->new_conversion = NULL;
    return outputs_publish(r, status_name);
}

static bool has_column(const run *r, metric m)
{
    return m == METRIC_LOSS || (r->validation_rows && metric_applies(m, &r->now.model.targets));
}

status outputs_start_history(run *r)
{
    TRY(checkpoint_add_history(&r->now, "epoch,step,seconds,lr,train_loss"));
    for (metric m = 0; m < METRIC_COUNT; m++)
        if (has_column(r, m)) {
            TRY(checkpoint_add_history(&r->now, ",val_"));
            TRY(checkpoint_add_history(&r->now, metric_names[m]));
        }
    return checkpoint_add_history(&r->now, "\n");
}

status outputs_add_record(run *r)
{
    size_t start = r->now.history_length;
    char text[160];
    snprintf(text, sizeof text, "%.9g,%zu,%.4f,%.9g,%.9g", run_epochs(r, run_step(r)), run_step(r),
             run_seconds(r), r->record.rate, r->record.train_loss);
    TRY(checkpoint_add_history(&r->now, text));
    for (metric m = 0; m < METRIC_COUNT; m++)
        if (has_column(r, m)) {
            double value = r->record.values[m];
            snprintf(text, sizeof text, isfinite(value) ? ",%.9g" : ",", value);
            TRY(checkpoint_add_history(&r->now, text));
        }
    TRY(checkpoint_add_history(&r->now, "\n"));
    if (!cluster_leads())
        return STATUS_OK;
    const char *path = r->folder.files[FILE_METRICS];
    if (!r->metrics_file)
        r->metrics_file = fopen(path, "ae");
    if (!r->metrics_file || fputs(r->now.history + start, r->metrics_file) < 0 ||
        fflush(r->metrics_file))
        return FAIL("cannot write %s: %s", path, strerror(errno));
    return STATUS_OK;
}

bool outputs_status_is(const folder *f, const char *status_name)
{
    json_t *summary = json_load_file(f->files[FILE_SUMMARY], 0, NULL);
    const char *stated = json_string_value(json_object_get(summary, "status"));
    bool is = stated && strcmp(stated, status_name) == 0;
    json_decref(summary);
    for (size_t i = 0; i < FILE_PREVIOUS; i++)
        is &= file_exists(f->files[i]);
    return is;
}
