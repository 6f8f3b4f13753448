/* The attributes by which netCDF files, and many HDF5 files, mark and pack their numbers. */
#pragma once

#include <stddef.h>

#include "store/element.h"

enum { MOST_FILLS = 8 };

/* A stored value that is a fill or lies outside [low, high] is missing, and any other stands for
 * value * scale + offset. */
typedef struct {
    bool applies;
    double scale, offset, low, high;
    double fills[MOST_FILLS];
    size_t fill_count;
} packing;

/* A variable's attributes, in either library. */
typedef struct attributes attributes;
struct attributes {
    /* The count of numbers read: 0 unless the attribute has from 1 to `most` of them. */
    size_t (*numbers)(const attributes *a, const char *name, double *values, size_t most);
    /* Whether the attribute is of a floating-point type. */
    bool (*is_real)(const attributes *a, const char *name);
    const double *default_fill; /* for a variable with no _FillValue, or NULL */
    element_type type;          /* of the values, and unsigned if _Unsigned says so */
    size_t size;
    bool is_made_unsigned;
};

packing packing_read(const attributes *a);

/* An attribute's value as the variable itself would hold it. */
double packing_as_stored(const attributes *a, double value);

static inline bool packing_scales(const packing *p)
{
    return p->applies && (p->scale != 1 || p->offset != 0);
}

/* The type that holds a variable's values exactly once they are unpacked. */
static inline element_type packing_unpacked_type(const packing *p, element_type stored)
{
    return packing_scales(p) || (p->applies && stored < ELEMENT_INT64) ? ELEMENT_FLOAT64 : stored;
}
