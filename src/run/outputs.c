/* The files that a run writes. */
#include "run/outputs.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "learn/provenance.h"
#include "run/trial_files.h"

const char *const run_status_names[] = {"running", "paused", "finished", "diverged"};

static status write_json(json_t *object, const own_format *format, const char *path)
{
    pool scratch = {0};
    const char *text = NULL;
    json_object_set_new(object, "format", json_string(format->name));
    json_object_set_new(object, "format_version", json_integer(format->version));
    status s = json_to_text(object, JSON_FOR_PEOPLE, &scratch, &text);
    if (s == STATUS_OK)
        s = file_write(path, text, strlen(text));
    pool_free(&scratch);
    return s;
}

static json_t *summarise(const trainer *t, const run_log *log, run_status now)
{
    const train_state *state = t->state;
    const plan *p = &t->plan;
    json_t *seconds = json_object();
    for (int i = 0; i < TIME_KINDS; i++)
        json_object_set_new(seconds, time_names[i],
                            json_real(round(state->seconds[i] * 1e6) / 1e6));
    size_t step = state->position.step,
           best_step = state_has_validated(state) ? state->best_step : step;
    // clang-format off
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:I, s:I, s:f, s:I, s:I, s:s, s:s, s:I, s:I, s:I, s:f,"
                     " s:o, s:O?, s:O?, s:n, s:n, s:O?, s:O?}",
        "status", run_status_names[now],
        "task", task_names[p->settings->task],
        "step", (json_int_t)step,
        "epoch", (json_int_t)(step / p->order.steps),
        "steps_per_epoch", (json_int_t)p->order.steps,
        "total_steps", (json_int_t)p->schedule.total_steps,
        "best_step", (json_int_t)best_step,
        "best_epoch", plan_epochs(p, best_step),
        "ranks", (json_int_t)t->at.ranks->size,
        "threads", (json_int_t)p->step_threads,
        "isa", isa_names[t->at.machine.kernels->isa],
        "precision", state->bf16_layers == BF16_NONE ? "fp32" : "bf16",
        "weights", (json_int_t)network_all_weights(&state->model.network),
        "train_rows", (json_int_t)plan_training_rows(p),
        "validation_rows", (json_int_t)p->validation_rows,
        "samples_per_second", round(state_samples_per_second(state)),
        "seconds", seconds,
        "resumes", log->resumes,
        "trials", log->trials,
        "folds", "members",
        "validation", state_validation_metrics(state),
        "test", state->test_metrics);
    // clang-format on
}

status outputs_write_sample(const outputs *o, json_t *sample)
{
    return sample ? write_json(sample, &sample_format, o->folder->files[FILE_SAMPLE]) : STATUS_OK;
}

static status publish_model(const outputs *o)
{
    const train_state *state = &o->checkpoint->state;
    const run_log *log = &o->checkpoint->log;
    TRY(provenance_note_network(o->trainer, log->settings, log->init_from));
    TRY(model_save(&state->model, state_best_parameters(state), o->folder->files[FILE_MODEL]));
    json_t *sample = NULL;
    TRY(plot_rows_describe(&o->plot, o->trainer, &sample));
    if (!sample && o->checkpoint->state.finished && !log->finished_summary)
        remove(o->folder->files[FILE_SAMPLE]); /* which would be of an earlier model */
    return outputs_write_sample(o, sample);
}

/* All that --config needs to repeat the run. */
static json_t *describe_settings(const outputs *o)
{
    json_t *object = settings_to_json(o->settings);
    json_object_set_new(object, "init-from", json_string(o->checkpoint->log.init_from));
    return object;
}

status outputs_publish(outputs *o, run_status now)
{
    const char *const *files = o->folder->files;
    const run_log *log = &o->checkpoint->log;
    if (o->metrics_file)
        fclose(o->metrics_file);
    o->metrics_file = NULL;
    if (!log->finished_summary && !o->fold_summary &&
        (now != RUN_DIVERGED || state_has_validated(&o->checkpoint->state)))
        TRY(publish_model(o));
    TRY(file_write(files[FILE_METRICS], log->history.text, log->history.length));
    if (!o->settings_are_written)
        TRY(write_json(describe_settings(o), &settings_format, files[FILE_SETTINGS]));
    if (!o->settings_are_written && log->trials)
        TRY(trial_files_write_table(log->trials, files[FILE_TRIALS]));
    o->settings_are_written = true;
    json_t *summary = summarise(o->trainer, log, now);
    json_object_set_new(summary, "validation_fingerprint",
                        plot_rows_fingerprint(o->plot.fingerprint));
    json_object_update(summary, o->fold_summary ? o->fold_summary : log->finished_summary);
    return write_json(summary, &summary_format, files[FILE_SUMMARY]);
}

bool outputs_show_finished(const outputs *o)
{
    return folder_status_is(o->folder, run_status_names[RUN_FINISHED]) &&
           (!plot_rows_apply(o->trainer) || file_exists(o->folder->files[FILE_SAMPLE]));
}

status outputs_keep_finished_model(outputs *o, bool is_its_folder)
{
    static const char *const about_model[] = {"best_step", "best_epoch", "validation", "test"};
    run_log *log = &o->checkpoint->log;
    if (!is_its_folder || !file_exists(o->folder->files[FILE_MODEL]))
        json_replace(&log->finished_summary, NULL);
    if (!o->checkpoint->state.finished)
        return STATUS_OK;
    json_t *summary = summarise(o->trainer, log, RUN_FINISHED);
    json_replace(&log->finished_summary, json_object());
    for (size_t i = 0; i < COUNT_OF(about_model); i++)
        json_object_set(log->finished_summary, about_model[i],
                        json_object_get(summary, about_model[i]));
    json_decref(summary);
    TRY(state_calibrate(&o->checkpoint->state));
    return publish_model(o); /* which a kill may have prevented, or a new folder lacks */
}

status outputs_save_checkpoint(outputs *o)
{
    atomic_file draft;
    run_log *log = &o->checkpoint->log;
    if (o->checkpoint->state.finished)
        json_replace(&log->finished_summary, NULL);
    TRY(run_log_note_settings(&log->settings, o->settings));
    TRY(provenance_note_checkpoint(o->trainer, log->settings, log->init_from));
    TRY(checkpoint_write(o->checkpoint, o->folder->files[FILE_CHECKPOINT], &draft));
    return folder_commit_checkpoint(o->folder, &draft);
}

status outputs_add_record(outputs *o)
{
    history *h = &o->checkpoint->log.history;
    size_t start = h->length;
    TRY(history_add_record(h, o->trainer));
    const char *path = o->folder->files[FILE_METRICS];
    if (!o->metrics_file)
        o->metrics_file = fopen(path, "ae");
    if (!o->metrics_file || fputs(h->text + start, o->metrics_file) < 0 || fflush(o->metrics_file))
        return FAIL("cannot write %s: %s", path, strerror(errno));
    return STATUS_OK;
}

void outputs_free(outputs *o)
{
    if (o->metrics_file)
        fclose(o->metrics_file);
    plot_rows_free(&o->plot);
    json_decref(o->fold_summary);
}
