/* The numbers that stand for a missing value in a raw row. */
#include "model/features/markers.h"

#include <math.h>

#include "base/number.h"

static status add_layer(featuriser *f, pool *memory)
{
    size_t known = f->marker_count * f->value_count;
    double *more = NULL;
    TRY(ALLOCATE(memory, more, known + f->value_count));
    for (size_t i = 0; i < known + f->value_count; i++)
        more[i] = i < known ? f->markers[i] : NAN;
    pool_release(memory, f->markers);
    f->markers = more;
    f->marker_count++;
    return STATUS_OK;
}

static status add_exactly(featuriser *f, pool *memory, size_t value, double marker)
{
    if (featuriser_is_missing(f, value, marker))
        return STATUS_OK;
    size_t m = 0;
    while (m < f->marker_count && !isnan(f->markers[m * f->value_count + value]))
        m++;
    if (m == f->marker_count)
        TRY(add_layer(f, memory));
    f->markers[m * f->value_count + value] = marker;
    return STATUS_OK;
}

/* A file's -999.9 in single precision is still written -999.9 in the caller's code. */
static double as_written(double marker)
{
    char text[NUMBER_SIZE];
    if (!isnormal((float)marker) || (double)(float)marker != marker)
        return marker;
    *number_write_exactly(text, marker, true) = '\0';
    return number_read_plain(span_of(text), '.');
}

/* A row may have been through single precision. An infinity stands for both signs. */
static status add_marker(featuriser *f, pool *memory, size_t value, double marker)
{
    double rounded = isnormal((float)marker) ? (float)marker : marker;
    TRY(add_exactly(f, memory, value, marker));
    TRY(add_exactly(f, memory, value, as_written(marker)));
    return add_exactly(f, memory, value, isinf(marker) ? -marker : rounded);
}

static status mark_numbers(featuriser *f, pool *memory, const columns *inputs, double marker)
{
    for (size_t c = 0, first = 0; c < inputs->count; first += inputs->items[c++].width) {
        column_kind kind = inputs->items[c].kind;
        for (size_t i = 0; i < inputs->items[c].width; i++)
            if (kind == COLUMN_NUMBER || kind == COLUMN_BOOLEAN)
                TRY(add_marker(f, memory, first + i, marker));
    }
    return STATUS_OK;
}

status markers_prepare(featuriser *f, pool *memory, const schema *s)
{
    for (size_t i = 0; i < s->missing.count; i++)
        TRY(mark_numbers(f, memory, &s->inputs, number_read(span_of(s->missing.items[i]), '.')));
    for (size_t i = 0; i < f->fill_value_count; i++)
        TRY(add_marker(f, memory, (size_t)f->fill_values[2 * i], f->fill_values[2 * i + 1]));
    return STATUS_OK;
}

status markers_exchange(featuriser *f, archive *a, pool *memory)
{
    const char *name = "/features/fill_values";
    if (!archive_is_writing(a)) {
        f->fill_value_count = archive_length(a, name) / 2;
        TRY(ALLOCATE(memory, f->fill_values, 2 * f->fill_value_count));
    }
    TRY(archive_doubles(a, name, f->fill_values, 2 * f->fill_value_count));
    for (size_t i = 0; i < f->fill_value_count; i++)
        if (f->fill_values[2 * i] < 0 || f->fill_values[2 * i] >= (double)f->value_count)
            return archive_damaged(a, "%s has an impossible value", name);
    return STATUS_OK;
}
