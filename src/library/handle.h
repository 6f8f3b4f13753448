/* What a caller's ffnn_model holds. */
#pragma once

#include "ffnn/ffnn.h"
#include "predict/row.h"

struct ffnn_model {
    model model;
    row_predictor by_row;
    names input_names;
};

/* Fills a zeroed handle from a file's bytes, or if `image` is NULL from `path`. It needs
 * ffnn_model_free whatever happens. */
status handle_load(ffnn_model *loaded, const byte_buffer *image, const char *path);
