/* How raw numbers are brought to unit size, in double precision: (transform(x) - centre) / spread.
 * Inputs and regression targets both use it. */
#pragma once

#include "store/archive.h"

typedef enum { TRANSFORM_NONE, TRANSFORM_LOG, TRANSFORM_ASINH } transform_kind;

extern const char *const transform_names[];

/* One entry per raw value. A spread of 0 marks a constant, which scales to 0. */
typedef struct {
    size_t count;
    double *transform; /* a transform_kind, applied to x / unit */
    double *unit, *centre, *spread;

    /* Set by scaling_prepare. */
    double *factor;
    bool transforms;
} scaling;

/* Starts as the identity. */
status scaling_allocate(scaling *s, pool *memory, size_t count);
void scaling_prepare(scaling *s);
void scaling_set_spread(scaling *s, size_t i, double spread);

/* NaN where the transform is undefined. */
double scaling_transform(const scaling *s, size_t i, double raw);
double scaling_untransform(const scaling *s, size_t i, double transformed);

/* Scales raw[first] and the values after it into `scaled`. NaN stays NaN. */
void scaling_apply(const scaling *s, size_t first, size_t count, const double *raw, float *scaled);
double scaling_undo(const scaling *s, size_t i, double scaled);

/* The derivative of the scaled value by the raw one, and of the raw value by the scaled one. */
double scaling_slope(const scaling *s, size_t i, double raw);
double scaling_undo_slope(const scaling *s, size_t i, double scaled);

status scaling_exchange(scaling *s, archive *a, const char *group);
