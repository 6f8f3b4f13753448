/* --transform. */
#include "train/setup/transforms.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "train/setup/assignment.h"
#include "train/setup/ordinary.h"

/* While the statistics are gathered, an asinh that waits for its unit is no transform, and has this
 * in the unit's place. */
static const double UNIT_FROM_DATA = 0;

static status parse_transform(const char *text, const assignment *a, transform_kind *kind,
                              double *unit)
{
    size_t length = strcspn(a->value, ":");
    bool is_log = span_is((span){a->value, length}, "log"),
         is_asinh = span_is((span){a->value, length}, "asinh"), has_unit = a->value[length];
    *unit = 1;
    if (!a->name[0] || !(is_log || is_asinh) ||
        (has_unit && !number_parse(a->value + length + 1, unit)) || *unit <= 0)
        return REFUSE("--transform takes NAME=log or NAME=asinh, with an optional positive :SCALE, "
                      "not '%s'",
                      text);
    *kind = is_log ? TRANSFORM_LOG : has_unit ? TRANSFORM_ASINH : TRANSFORM_NONE;
    *unit = *kind == TRANSFORM_NONE ? UNIT_FROM_DATA : *unit;
    return STATUS_OK;
}

static status apply_transform(scaling *to, const char *text, const columns *all, bool *chosen)
{
    assignment a = assignment_read(text);
    transform_kind kind = TRANSFORM_NONE;
    double unit = 0;
    size_t matches = 0;
    TRY(parse_transform(text, &a, &kind, &unit));
    assignment_choose(&a, all, chosen);
    for (size_t c = 0, value = 0; c < all->count; c++)
        for (size_t i = 0; i < all->items[c].width; i++, value++)
            if (chosen[value] && all->items[c].kind == COLUMN_NUMBER) {
                to->transform[value] = kind;
                to->unit[value] = unit;
                matches++;
            }
    return matches ? STATUS_OK
                   : REFUSE("--transform names %s, and no numeric input or target has that name",
                            a.name);
}

status transforms_choose(statistics *v, const settings *s, const schema *found)
{
    const columns *inputs = &found->inputs, *targets = &found->targets;
    columns all = {.count = inputs->count + targets->count,
                   .width = inputs->width + targets->width};
    bool *chosen = NULL;
    v->input_count = inputs->width;
    TRY(scaling_allocate(&v->transforms, &v->memory, all.width));
    TRY(ALLOCATE(&v->memory, chosen, all.width));
    TRY(ALLOCATE(&v->memory, all.items, all.count));
    for (size_t c = 0; c < all.count; c++)
        all.items[c] = c < inputs->count ? inputs->items[c] : targets->items[c - inputs->count];
    for (size_t i = 0; i < s->transform.count; i++)
        TRY(apply_transform(&v->transforms, s->transform.items[i], &all, chosen));
    scaling_prepare(&v->transforms);
    return STATUS_OK;
}

/* The lower quartile of the sizes that are not 0, so that most values are on the logarithmic part.
 */
static double typical_size(value_sample *s, size_t value)
{
    const statistics *v = s->statistics;
    value_sample_take(s, value);
    for (size_t i = 0; i < s->count; i++)
        s->sorted[i] = s->sorted[i] == 0 ? NAN : fabs(s->sorted[i]);
    size_t count = sort_present(s->sorted, s->spare, s->count);
    double size = count ? s->sorted[count / 4] : fmax(-v->least[value], v->greatest[value]);
    return isnormal(size) ? size : 1;
}

/* The moments become the sample's. If that is all one value, the rest are taken to be small. */
static void apply_asinh(statistics *v, value_sample *s, size_t value)
{
    double unit = typical_size(s, value);
    value_summary before = summary_of_all(v, value);
    v->transforms.transform[value] = TRANSFORM_ASINH;
    v->transforms.unit[value] = unit;
    double *extremes[] = {v->least, v->greatest, v->least_validated, v->greatest_validated};
    for (size_t i = 0; i < COUNT_OF(extremes); i++)
        extremes[i][value] = asinh(extremes[i][value] / unit);
    for (size_t row = 0; row < v->quantile_row_count; row++)
        *statistics_sampled(v, row, value) = asinh(*statistics_sampled(v, row, value) / unit);
    value_sample_take(s, value);
    value_summary after = {.mean = asinh(before.mean / unit),
                           .deviation = asinh(before.deviation / unit)};
    if (s->count && s->sorted[0] < s->sorted[s->count - 1])
        after = summary_of_sorted(s->sorted, s->count);
    v->moments.origin[value] = after.mean;
    v->moments.sum[value] = 0;
    v->moments.squares[value] = v->moments.count[value] * after.deviation * after.deviation;
}

status transforms_find_units(statistics *v)
{
    value_sample sample;
    TRY(value_sample_allocate(&sample, v, &v->memory));
    for (size_t value = 0; value < v->transforms.count; value++)
        if (v->transforms.unit[value] == UNIT_FROM_DATA)
            apply_asinh(v, &sample, value);
    scaling_prepare(&v->transforms);
    return STATUS_OK;
}
