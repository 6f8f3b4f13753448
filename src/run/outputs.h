/* The files that a run writes. The checkpoint is the commit point: the others follow from it. */
#pragma once

#include <stdio.h>

#include "run/checkpoint.h"
#include "run/folder.h"
#include "run/plot_rows.h"

typedef enum { RUN_RUNNING, RUN_PAUSED, RUN_FINISHED, RUN_DIVERGED } run_status;

extern const char *const run_status_names[];

typedef struct {
    /* Set by the caller. */
    folder *folder;
    checkpoint *checkpoint;
    const settings *settings;
    const trainer *trainer;
    /* What a run with folds puts in its summary. Such a run writes its model for itself. */
    json_t *fold_summary;

    plot_rows plot;
    FILE *metrics_file;
    bool settings_are_written;
} outputs;

/* These are all the lead's. This one writes the checkpoint. */
status outputs_save_checkpoint(outputs *o);

/* Writes model.h5, metrics.csv, settings.json and, last, summary.json. */
status outputs_publish(outputs *o, run_status now);

/* Takes over an object for sample.json, which may be NULL. */
status outputs_write_sample(const outputs *o, json_t *sample);

/* Whether the files are all there, and were published when the run finished. */
bool outputs_show_finished(const outputs *o);

/* Before a resumed run goes on. If it had finished, that model stays in the folder until it
 * finishes again. `is_its_folder` says whether the checkpoint came from this folder. */
status outputs_keep_finished_model(outputs *o, bool is_its_folder);

/* Adds the trainer's latest record to the history, and to the live metrics.csv. */
status outputs_add_record(outputs *o);

void outputs_free(outputs *o);
