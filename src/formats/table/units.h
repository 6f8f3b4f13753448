/* Units of measurement as netCDF and HDF5 files spell them, and conversions between them. */
#pragma once

#include <stdbool.h>

/* The new value is value * scale + offset. */
typedef struct {
    double scale, offset;
} conversion_rule;

/* False if the units measure different things, or are not known to measure the same. */
bool units_convert(const char *from, const char *to, conversion_rule *rule);
