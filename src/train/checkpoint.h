/* Everything that a run needs in order to go on, in memory and as a file. */
#pragma once

#include "train/step.h"

typedef enum {
    TIME_TOTAL,
    TIME_LOAD,
    TIME_COMPUTE,
    TIME_ALLREDUCE,
    TIME_WAITING,
    TIME_VALIDATION,
    TIME_IO,
    TIME_KINDS
} time_kind;

extern const char *const time_names[];

/* The numbers in a checkpoint. */
typedef struct {
    uint64_t run_id, data_fingerprint, validation_fingerprint, test_fingerprint;
    position position;
    size_t recorded_step;   /* of the last row in the history */
    size_t best_step;       /* 0 until a row has been recorded */
    double best_score;      /* lower is better */
    size_t stale, halvings; /* rows since an improvement or a halving of the rate; halvings */
    size_t rounding;        /* what --precision came to */
    size_t finished;
    double calibration; /* the factor on the finished model's last layer, or 0 for none */
    double samples, seconds[TIME_KINDS], save_seconds;
} run_state;

/* A zeroed checkpoint is empty. */
typedef struct {
    pool memory;
    model model; /* with the current weights */
    float *first, *second, *average, *best;
    run_state state;
    /* "settings": as resolved; "requested": as first given; "init_from" and "init_from_hash";
     * "converted": the name of the dataset made from text; "resumes": steps; "validation" and
     * "test": the best model's metrics; "uncalibrated": the former, before calibration. */
    json_t *notes;
    char *history; /* the text of metrics.csv */
    size_t history_length, history_capacity;
} checkpoint;

status checkpoint_start(checkpoint *c);
status checkpoint_add_history(checkpoint *c, const char *text);

/* Leaves a draft to be committed. */
status checkpoint_write(checkpoint *c, const char *path, replacement *draft);

/* Reads and verifies all of it. Call checkpoint_free whether or not it succeeds. */
status checkpoint_read(checkpoint *c, const file_image *image, const char *path);
void checkpoint_free(checkpoint *c);
