/* Reads a frame's columns as fields. */
#include <math.h>

#include "base/number.h"
#include "formats/frame/frame.h"
#include "formats/table/notations.h"
#include "formats/table/values.h"

/* A batch stays in cache while its columns are gathered into rows, one after another. */
enum { BATCH_VALUES = 16 << 10, FEWEST_BATCH_ROWS = 256, VOTING_TEXTS = 4096 };

typedef struct {
    const frame_column *column;
    size_t element; /* where the field starts in a block */
} frame_source;

typedef struct {
    table table;
    frame *frame;
    frame_source *sources; /* one for each field */
    size_t batch_rows;
} frame_table;

static status add_field(frame_table *f, frame_source source, const char *name, size_t width)
{
    const frame_column *c = source.column;
    bool is_small_number = c->width == 1 && c->type <= ELEMENT_UINT8; /* and no picture's bytes */
    f->sources[f->table.names.count] = source;
    return table_add_field(&f->table, (field){name, .obstacle = c->obstacle, .kind = c->kind,
                                              .type = is_small_number ? ELEMENT_INT16 : c->type,
                                              .width = width, .rows = f->frame->rows});
}

static status add_column(frame_table *f, const frame_column *c)
{
    table *t = &f->table;
    if (c->width == 1 || !(f->frame->gives_cells || table_request_indexes(&t->request, c->name)))
        return add_field(f, (frame_source){c, 0}, c->name, c->width);
    for (size_t i = 0; i < c->width; i++) {
        const char *name = NULL;
        TRY(pool_format(&t->memory, &name, "%s[%zu]", c->name, i));
        TRY(add_field(f, (frame_source){c, i}, name, 1));
    }
    return STATUS_OK;
}

/* As if the frame had been written with commas between its cells, and points in its floats. */
static status find_notations(frame_table *f)
{
    table *t = &f->table;
    votes *by_column = NULL;
    TRY(ALLOCATE(&t->memory, by_column, t->names.count));
    for (size_t i = 0; i < t->names.count; i++) {
        const frame_column *c = f->sources[i].column;
        for (size_t text = 0; text < size_min(c->text_count, VOTING_TEXTS); text++)
            votes_add(&by_column[i], span_trim(frame_text(c, text)));
        if (!c->texts && c->kind == FIELD_NUMBERS && !element_is_integer(c->type))
            by_column[i].comma = -1;
    }
    return notations_settle(t, t->request.options, by_column, ',');
}

static status frame_open(table *t, const table_request *request)
{
    frame_table *f = (frame_table *)t;
    frame *given = f->frame = request->options->frame;
    size_t values = 0;
    for (size_t c = 0; c < given->count; c++)
        values += given->columns[c].width;
    if (!values)
        return REFUSE("%s has no columns", t->path);
    t->is_arrays = given->is_arrays;
    f->batch_rows = size_max(BATCH_VALUES / values, FEWEST_BATCH_ROWS);
    TRY(ALLOCATE(&t->memory, f->sources, values));
    for (size_t c = 0; c < given->count; c++)
        TRY(add_column(f, &given->columns[c]));
    for (size_t i = 0; i < t->names.count; i++)
        if (names_find(&t->names, t->names.items[i]) != i)
            return REFUSE("%s has two columns named '%s'; rename one", t->path, t->names.items[i]);
    return t->is_arrays ? STATUS_OK : find_notations(f);
}

static bool holds(const frame *f, size_t row)
{
    return row >= f->held.begin && row < f->held.end;
}

static status frame_advance(table *t, size_t most)
{
    const frame_table *f = (frame_table *)t;
    if (!holds(f->frame, t->first) && f->frame->fetch)
        TRY(f->frame->fetch(t->first));
    if (!holds(f->frame, t->first))
        return FAIL("%s changed while it was being read", t->path);
    t->count = size_min(size_min(most, f->batch_rows), f->frame->held.end - t->first);
    return STATUS_OK;
}

const char *frame_batch(const table *t, size_t field)
{
    const frame_table *f = (const frame_table *)t;
    const frame_source *s = &f->sources[field];
    return s->column->values + (t->first - f->frame->held.begin) * s->column->row_stride +
           s->element * s->column->value_stride;
}

static span frame_cell(table *t, size_t index, size_t row)
{
    const frame_column *c = ((frame_table *)t)->sources[index].column;
    const char *stored = frame_batch(t, index) + row * c->row_stride;
    double value = 0;
    values_widen(c->type, (stored_rows){stored, 0, 1}, 1, &value, 1);
    if (c->kind == FIELD_TEXT)
        return value < 0 ? span_of("") : frame_text(c, (size_t)value);
    const field as_stored = {.kind = c->kind, .type = c->type};
    return isnan(value) ? span_of("")
                        : values_number_text(&as_stored, value, c->type, stored, t->room);
}

static void read_plain_numbers(table *t, size_t index, double *to, size_t stride)
{
    notation n = t->fields[index].notation;
    for (size_t row = 0; row < t->count; row++)
        to[row * stride] = number_read_plain(span_trim(frame_cell(t, index, row)),
                                             n.point_in_doubt ? '\0' : notation_decimal(n));
}

static void frame_numbers(table *t, size_t index, double *to, size_t stride)
{
    const frame_table *f = (frame_table *)t;
    const frame_column *c = f->sources[index].column;
    size_t width = t->fields[index].width;
    stored_rows rows = {frame_batch(t, index), c->row_stride, t->count};
    if (c->kind == FIELD_TEXT)
        read_plain_numbers(t, index, to, stride);
    else if (c->value_stride == element_bytes(c->type))
        values_widen(c->type, rows, width, to, stride);
    else
        for (size_t i = 0; i < width; i++, rows.first += c->value_stride)
            values_widen(c->type, rows, 1, to + i, stride);
    for (size_t row = 0; f->frame->gives_cells && row < t->count; row++)
        if (c->kind == FIELD_DATES || c->kind == FIELD_BOOLEANS || isinf(to[row * stride]))
            to[row * stride] = NAN;
}

static void frame_close(table *t)
{
    (void)t;
}

const table_reader frame_reader = {.size = sizeof(frame_table),
                                   .knows_rows = true,
                                   .can_seek = true,
                                   .open = frame_open,
                                   .advance = frame_advance,
                                   .numbers = frame_numbers,
                                   .text = frame_cell,
                                   .close = frame_close};
