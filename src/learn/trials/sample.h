/* The rows that trials are run on: a bounded sample, which every rank holds whole. It is drawn by
 * the rows' numbers, so it is the same on any number of ranks. */
#pragma once

#include "train/trainer.h"

enum { SAMPLE_FOLDS = 5 };

/* A zeroed sample is empty. Its rows are in the order of their folds. */
typedef struct {
    pool memory;
    schema schema;
    size_t rows;
    double *inputs, *targets, *weights;
    size_t fold_count; /* that are held out in turn; 0 if there are too few rows for a trial */
    range folds[SAMPLE_FOLDS];
    bool is_whole; /* it has all the training rows */
    uint64_t fingerprint;
} trial_sample;

/* Collective. Reads all the validation rows, as held_out_rows_begin has ranks do. */
typedef struct {
    status (*read)(void *context, row_source *validation);
    void *context;
} validation_reader;

/* Collective, after trainer_read, once the task is known. It reads the trainer's sources. A caller
 * that wants the validation rows too can give a `reader`, so that one reading serves both. */
status sample_take(trial_sample *s, trainer *t, const validation_reader *reader);

/* The rows of one fold, or all the others. */
typedef struct {
    row_source source;
    const trial_sample *sample;
    range fold;
    bool is_inside;
    size_t next_row;
} fold_source;

fold_source sample_fold(const trial_sample *s, size_t fold, bool is_inside);

void sample_free(trial_sample *s);
