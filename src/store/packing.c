/* Reads _FillValue, missing_value, the valid range, scale_factor and add_offset. */
#include "store/packing.h"

#include <math.h>

double packing_as_stored(const attributes *a, double value)
{
    if (a->is_made_unsigned && value < 0)
        return value + ldexp(1, 8 * (int)a->size);
    return a->type == ELEMENT_FLOAT32 ? (float)value : value;
}

/* Reads the bounds in an attribute that has `count` of them, starting with the low (0) or the high
 * (1) one. Those of packed integers are in unpacked units if they are not integers themselves. */
static size_t read_bounds(const attributes *a, const char *name, size_t first, size_t count,
                          packing *p)
{
    double values[2], *bounds[] = {&p->low, &p->high};
    size_t found = a->numbers(a, name, values, count);
    bool is_unpacked = found && (p->scale != 1 || p->offset != 0) && element_is_integer(a->type) &&
                       a->is_real(a, name);
    for (size_t i = 0; i < found && first + i < 2; i++) {
        if (is_unpacked)
            *bounds[(first + i) ^ (p->scale < 0)] = rint((values[i] - p->offset) / p->scale);
        else
            *bounds[first + i] = packing_as_stored(a, values[i]);
    }
    return found;
}

packing packing_read(const attributes *a)
{
    packing p = {.scale = 1, .low = -INFINITY, .high = INFINITY};
    p.fill_count = a->numbers(a, "_FillValue", p.fills, 1);
    if (!p.fill_count && a->default_fill)
        p.fills[p.fill_count++] = *a->default_fill;
    p.fill_count +=
        a->numbers(a, "missing_value", p.fills + p.fill_count, MOST_FILLS - p.fill_count);
    for (size_t i = 0; i < p.fill_count; i++)
        p.fills[i] = packing_as_stored(a, p.fills[i]);
    size_t found = a->numbers(a, "scale_factor", &p.scale, 1);
    found += a->numbers(a, "add_offset", &p.offset, 1);
    found += read_bounds(a, "valid_range", 0, 2, &p);
    found += read_bounds(a, "valid_min", 0, 1, &p);
    found += read_bounds(a, "valid_max", 1, 1, &p);
    p.applies = found || p.fill_count;
    return p;
}
