/* The checkpoint file: the trainer's state, and what the run folder knows of the run besides. */
#pragma once

#include "learn/folds/roster.h"

typedef struct {
    uint64_t run_id;
    uint64_t data_fingerprint, validation_fingerprint, test_fingerprint;
    double save_seconds;      /* that the last checkpoint took */
    json_t *settings;         /* as settled */
    json_t *requested;        /* the settings as they were first given */
    json_t *resumes;          /* the steps that the run went on from */
    json_t *trials;           /* the table of its trials, or NULL */
    json_t *finished_summary; /* of model.h5, while a finished run trains on; or NULL */
    json_t *left_out; /* the inputs that a review of the columns dropped, with reasons; or NULL */
    const char *init_from, *init_from_hash; /* the model that it started from, or NULL */
    const char *converted; /* the name of the dataset that was made from text, or NULL */
    /* Stamps of the text that was converted, and of the files that were scanned; or 0. */
    uint64_t text_stamp, scan_stamp;
    uint64_t scan_columns; /* a hash of the columns that that scan led to */
    json_t *scan;          /* what else it found, or NULL */
    history history;
    pool memory;
} run_log;

/* A zeroed checkpoint is empty. */
typedef struct {
    train_state state;
    run_log log;
    roster roster; /* of a run with folds, whose `state` is only planned */
} checkpoint;

/* Puts the settings, as they are now, in one of the log's places for them. */
status run_log_note_settings(json_t **place, const settings *s);

/* Leaves a draft to be committed. */
status checkpoint_write(checkpoint *c, const char *path, atomic_file *draft);

/* Collective. Reads and verifies all of it, and only the lead opens the file. Call checkpoint_free
 * whether or not it succeeds. `*is_damaged` tells a bad file from one that may be good, but cannot
 * be read, or needs a newer ffnn or more memory. */
status checkpoint_read(checkpoint *c, communicator *ranks, const char *path, bool *is_damaged);
void checkpoint_free(checkpoint *c);
