/* What the formats of predictions share. */
#pragma once

#include "evaluate/predictions.h"

typedef struct {
    size_t size; /* of the format's struct, which starts with a `predictions` */
    status (*open)(predictions *p);
    status (*write)(predictions *p, const double *outputs, size_t count);
    status (*commit)(predictions *p);
    void (*close)(predictions *p);
} predictions_writer;

extern const predictions_writer csv_predictions, hdf5_predictions, netcdf_predictions;

struct predictions {
    const predictions_writer *writer;
    prediction_layout layout;
    const names *labels; /* one for each output */
    task task;
    const double *inputs, *deviations; /* of the rows being written */
    pool memory;
};

bool predictions_path_ends(const predictions *p, const char *ending);

/* A kept column's name in the output: its own, with input_ before it while that is `taken`. */
status predictions_name_kept(predictions *p, size_t k, names *taken, const char **name);
