/* How raw numbers are brought to unit size. */
#include "model/features/scaling.h"

#include <math.h>
#include <stdio.h>

#include "base/sizes.h"

const char *const transform_names[] = {"none", "log", "asinh", NULL};

status scaling_allocate(scaling *s, pool *memory, size_t count)
{
    s->count = count;
    double **arrays[] = {&s->transform, &s->unit, &s->centre, &s->spread, &s->factor};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        TRY(ALLOCATE(memory, *arrays[i], count));
    for (size_t i = 0; i < count; i++)
        s->unit[i] = s->spread[i] = s->factor[i] = 1;
    return STATUS_OK;
}

void scaling_set_spread(scaling *s, size_t i, double spread)
{
    s->spread[i] = spread;
    s->factor[i] = spread > 0 ? 1 / spread : 0;
}

void scaling_prepare(scaling *s)
{
    s->transforms = false;
    for (size_t i = 0; i < s->count; i++) {
        scaling_set_spread(s, i, s->spread[i]);
        s->transforms |= s->transform[i] != TRANSFORM_NONE;
    }
}

double scaling_transform(const scaling *s, size_t i, double raw)
{
    if (s->transform[i] == TRANSFORM_LOG)
        return raw > 0 ? log(raw / s->unit[i]) : NAN;
    return s->transform[i] == TRANSFORM_ASINH ? asinh(raw / s->unit[i]) : raw;
}

void scaling_apply(const scaling *s, size_t first, size_t count, const double *raw, float *scaled)
{
    const double *centre = s->centre + first, *factor = s->factor + first;
    raw += first;
    if (s->transforms)
        for (size_t i = 0; i < count; i++)
            scaled[i] = (float)((scaling_transform(s, first + i, raw[i]) - centre[i]) * factor[i]);
    else
        for (size_t i = 0; i < count; i++)
            scaled[i] = (float)((raw[i] - centre[i]) * factor[i]);
}

double scaling_untransform(const scaling *s, size_t i, double transformed)
{
    if (s->transform[i] == TRANSFORM_NONE)
        return transformed;
    return s->unit[i] * (s->transform[i] == TRANSFORM_LOG ? exp(transformed) : sinh(transformed));
}

double scaling_undo(const scaling *s, size_t i, double scaled)
{
    return scaling_untransform(s, i, s->centre[i] + scaled * s->spread[i]);
}

double scaling_slope(const scaling *s, size_t i, double raw)
{
    if (s->transform[i] == TRANSFORM_NONE)
        return s->factor[i];
    return s->factor[i] / (s->transform[i] == TRANSFORM_LOG ? raw : hypot(raw, s->unit[i]));
}

double scaling_undo_slope(const scaling *s, size_t i, double scaled)
{
    return s->spread[i] > 0 ? 1 / scaling_slope(s, i, scaling_undo(s, i, scaled)) : 0;
}

status scaling_exchange(scaling *s, archive *a, const char *group)
{
    const char *parts[] = {"transform", "unit", "centre", "spread"};
    double *arrays[] = {s->transform, s->unit, s->centre, s->spread};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s/%s", group, parts[i]);
        TRY(archive_doubles(a, name, arrays[i], s->count));
    }
    for (size_t i = 0; i < s->count; i++) {
        double kind = s->transform[i];
        if ((kind != TRANSFORM_NONE && kind != TRANSFORM_LOG && kind != TRANSFORM_ASINH) ||
            s->unit[i] <= 0 || s->spread[i] < 0)
            return archive_damaged(a, "%s has an impossible scale", group);
    }
    scaling_prepare(s);
    return STATUS_OK;
}
