/* A training run: all that its parts share, and how it tells the user what happens. */
#pragma once

#include "cluster/machine.h"
#include "train/checkpoint.h"
#include "train/folder.h"

typedef struct run run;

typedef enum {
    EVENT_NOTE,     /* with text */
    EVENT_WARNING,  /* with text */
    EVENT_PLAN,     /* the data is known, and every setting */
    EVENT_PROGRESS, /* with the activity as text, or NULL while training */
    EVENT_RECORD,   /* a row was added to metrics.csv */
    EVENT_FINISHED
} run_event;

/* Called on the lead only. */
typedef struct {
    void (*tell)(void *context, const run *r, run_event event, const char *text);
    void *context;
} observer;

/* One row of metrics.csv. */
typedef struct {
    double train_loss, rate;
    double values[METRIC_COUNT]; /* on the validation rows; NaN where there are none */
} record;

/* Zeroed but for its settings and observer, it is ready for plan_run. */
struct run {
    settings settings;
    const names *typed; /* the options on the command line */
    observer observer;

    pool memory;
    machine machine;
    folder folder;
    checkpoint now;         /* the live state, of which the file is a copy */
    const char *resumed;    /* the checkpoint that this process started from, or NULL */
    const char *home;       /* the folder of the checkpoint that --resume named */
    const char *fresh_mark; /* a file that is there until this Slurm job has carried out --fresh */
    bool is_example, inherits_model, task_was_inferred, data_was_given, settings_changed;

    dataset *dataset;
    const char *new_conversion; /* a dataset made by this process, until a checkpoint names it */
    census census;
    shard shard;
    holdout validation, test;
    size_t validation_rows;
    float *sample; /* on the lead of a regression; see sample.h */
    size_t sample_rows;
    double rank_bytes; /* planned */

    stepper stepper;
    predictor predictor;
    metrics metrics;
    record record;
    float *calibrated; /* the best model once it is calibrated, or NULL */

    progress loading;
    double fraction;       /* of the activity in the last EVENT_PROGRESS */
    double seconds_before; /* spent by earlier processes */
    double load_seconds;   /* of this process */
    size_t first_step;     /* of this process */
    double saved_at;       /* on the clock */
    size_t saved_step;
    FILE *metrics_file;
    bool settings_are_written;
};

void run_tell(const run *r, run_event event, const char *text);
void run_say(const run *r, run_event event, const char *format, ...) PRINTF_LIKE(3, 4);

static inline size_t run_step(const run *r)
{
    return r->now.state.position.step;
}

static inline double run_epochs(const run *r, size_t step)
{
    return (double)step / (double)r->stepper.batches.steps;
}

/* Copies the settings, as they are now, into the checkpoint's notes. */
status run_note_settings(run *r, const char *key);

/* Over all the processes that have worked on the run. */
double run_seconds(const run *r);
double run_samples_per_second(const run *r);

/* The model as it stands: the weights, or their average. */
const float *run_current_parameters(const run *r);

/* The best model; with no validation so far, the current one. */
const float *run_best_parameters(const run *r);
void run_free(run *r);
