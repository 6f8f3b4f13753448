/* A model that Python holds. The public API takes it too, and ffnn_model_free frees it. */
#pragma once

#include "library/handle.h"

typedef struct {
    ffnn_model handle;
    double *low, *high; /* as in `range_watch` */
} bound_model;
