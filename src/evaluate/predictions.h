/* Writes a model's outputs for the rows of a dataset, as they are computed: CSV, HDF5 or netCDF. */
#pragma once

#include "data/dataset.h"
#include "model/features/targets.h"

/* What is written. It must outlive the writer. */
typedef struct {
    const char *path; /* NULL for standard output */
    const target_coder *targets;
    dataset *source; /* not yet read */
    size_t kept_count;
    size_t most_rows;    /* in one write */
    bool has_deviations; /* of a regression */
    bool has_folds;      /* in HDF5: each row comes with its number and its fold */
} prediction_layout;

typedef struct predictions predictions;

/* Whether the format of this path, which may be NULL, has the dimensions of the inputs. */
bool predictions_need_grid(const char *path);

/* The format follows the path's ending. The writer needs closing whatever happens. */
status predictions_open(const prediction_layout *layout, predictions **opened);

/* `outputs` and any `deviations` are [count][labels], for the rows that were just read from the
 * source. */
status predictions_write(predictions *p, const raw_rows *rows, const double *outputs,
                         const double *deviations);

/* For a layout that has folds: gives their numbers and folds to the rows of each
 * predictions_write. */
status predictions_write_folds(predictions *p, const int64_t *numbers, const int64_t *folds,
                               size_t count);

/* Puts the file in place. Until then, any older file is intact. */
status predictions_commit(predictions *p);

/* `p` may be NULL. */
void predictions_close(predictions *p);
