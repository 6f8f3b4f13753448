/* Keeps a source's rows as they pass. */
#include "data/recording.h"

enum { REPLAYED_VALUES = 64 << 10 };

static size_t width_of(const recording *r, size_t part)
{
    const schema *columns = r->source.schema;
    return (size_t[RECORDED_PARTS]){columns->inputs.width, columns->targets.width, 1}[part];
}

/* NULL for weights that the rows do not have. */
static double *values_at(const recording *r, size_t part, size_t row)
{
    double *first = r->parts[part].bytes;
    return first ? first + row * width_of(r, part) : NULL;
}

static status record(recording *r, size_t most, raw_rows *rows)
{
    TRY(r->original->read(r->original, most, rows));
    const double *given[RECORDED_PARTS] = {rows->inputs, rows->targets, rows->weights};
    for (size_t part = 0; part < RECORDED_PARTS; part++) {
        size_t row_bytes = width_of(r, part) * sizeof(double);
        if (!rows->count || !given[part])
            continue;
        TRY(scratch_array_reserve(&r->parts[part], (r->count + rows->count) * row_bytes,
                                  r->folder));
        memcpy(values_at(r, part, r->count), given[part], rows->count * row_bytes);
    }
    r->next_row = r->count += rows->count;
    return STATUS_OK;
}

static status read_rows(row_source *s, size_t most, raw_rows *rows)
{
    recording *r = (recording *)s;
    for (size_t part = 0; part < RECORDED_PARTS; part++)
        scratch_array_rest(&r->parts[part]);
    if (r->next_row == r->count)
        return record(r, most, rows);
    size_t first = r->next_row;
    most = size_min(most, divide_up(REPLAYED_VALUES, width_of(r, 0) + width_of(r, 1)));
    *rows = (raw_rows){first,
                       size_min(most, r->count - first),
                       values_at(r, 0, first),
                       values_at(r, 1, first),
                       values_at(r, 2, first),
                       .source = s};
    r->next_row += rows->count;
    return STATUS_OK;
}

void recording_start(recording *r, row_source *original, const char *folder)
{
    *r = (recording){{original->name, original->schema, original->weight_name, .read = read_rows,
                      .place = raw_rows_number},
                     original,
                     .folder = folder};
}

void recording_free(recording *r)
{
    for (size_t part = 0; part < RECORDED_PARTS; part++)
        scratch_array_free(&r->parts[part]);
    *r = (recording){0};
}
