/* Reads a netCDF file's variables as fields, and repeats those that lack a dimension. */
#include "formats/netcdf/reader.h"

#include <math.h>
#include <stdlib.h>

#include "formats/table/values.h"
#include "store/catalog.h"

enum { REPEATED_BYTES = 128 << 10 };

/* The variable's axis along one of the rows' dimensions, or NAME_ABSENT. */
static size_t row_axis(const netcdf_variable *v, dimension d)
{
    size_t axis = netcdf_axis(v, d.name);
    return axis != NAME_ABSENT && v->dimensions[axis].length == d.length ? axis : NAME_ABSENT;
}

static void order_axes(netcdf_variable *v, const row_dimensions *rows, bool transpose)
{
    array_reader *a = &v->array;
    bool is_row[MOST_AXES] = {false};
    for (size_t i = 0; i < rows->count; i++) {
        size_t axis = row_axis(v, rows->items[i]);
        if (axis != NAME_ABSENT)
            is_row[a->order[a->row_rank++] = axis] = true;
    }
    for (size_t i = 0, next = a->row_rank; i < v->rank; i++) {
        size_t axis = transpose ? v->rank - 1 - i : i;
        if (!is_row[axis])
            a->order[next++] = axis;
    }
    a->is_repeated = a->row_rank < rows->count;
    netcdf_shape_array(v);
}

static status find_obstacle(netcdf_table *n, const netcdf_variable *v, field *f)
{
    const row_dimensions *rows = &n->rows;
    if (!v->array.row_rank && rows->count && !f->unsuited &&
        (v->rank || !rows->repeats || element_is_text(v->type)))
        f->unsuited = v->rank ? "not along the rows' dimensions" : "a single value";
    if (f->obstacle)
        return STATUS_OK;
    if (!f->rows || !f->width)
        f->obstacle = "is empty";
    else if (f->width > MOST_ROW_VALUES || v->size > MOST_ROW_BYTES / f->width)
        f->obstacle = "is past the limit of 1048576 values or 16 MB in a row; name more of its "
                      "dimensions in --row-dims";
    else if (element_is_text(v->type) && f->width > 1)
        f->obstacle = "has several strings in a row: store each column as a variable of its own";
    else if (!rows->repeats && v->rank && !v->array.row_rank)
        return pool_format(&n->table.memory, &f->obstacle,
                           "is %s, and the rows run along the target's dimension %s; give it that "
                           "dimension, or name the rows' with --row-dims",
                           f->shape, rows->items[0].name);
    return STATUS_OK;
}

static field_kind kind_of(const netcdf_variable *v, size_t width)
{
    if (v->is_boolean)
        return FIELD_BOOLEANS;
    if (element_is_text(v->type) || (v->code_count && width == 1))
        return FIELD_TEXT;
    return v->is_time && width == 1 ? FIELD_DATES : FIELD_NUMBERS;
}

static status add_field(netcdf_table *n, field f, netcdf_source source)
{
    size_t index = n->table.names.count;
    TRY(RESERVE(n->sources, n->source_capacity, index + 1));
    n->sources[index] = source;
    f.kind = kind_of(source.variable, f.width);
    return table_add_field(&n->table, f);
}

static status add_elements(netcdf_table *n, netcdf_variable *v, const field *whole)
{
    size_t *places = NULL;
    TRY(ALLOCATE(&n->table.memory, places, whole->width));
    for (size_t i = 0; i < whole->width; i++) {
        field f = *whole;
        f.path = f.shape = NULL;
        f.width = 1;
        places[i] = i;
        TRY(pool_format(&n->table.memory, &f.name, "%s[%zu]", v->path, i));
        TRY(add_field(n, f, (netcdf_source){v, &places[i], .is_element = true}));
    }
    return STATUS_OK;
}

static status add_variable(netcdf_table *n, netcdf_variable *v, size_t rows)
{
    const table_request *request = &n->table.request;
    order_axes(v, &n->rows, request->options->transpose);
    field f = {.name = v->path,
               .path = v->path,
               .obstacle = v->obstacle,
               .unsuited = v->unsuited,
               .units = v->units,
               .packing = &v->packing,
               .type = packing_unpacked_type(&v->packing, v->type),
               .width = array_row_elements(&v->array),
               .rows = rows};
    TRY(pool_format(&n->table.memory, &f.shape, "%s %s%s",
                    v->rank ? dimensions_spell(v->dimensions, v->rank, true).text : "one",
                    element_name(v->type), packing_scales(&v->packing) ? ", packed" : ""));
    TRY(find_obstacle(n, v, &f));
    if (!f.obstacle && f.width > 1 && table_request_indexes(request, f.name))
        return add_elements(n, v, &f);
    return add_field(n, f, (netcdf_source){.variable = v});
}

static status netcdf_table_open(table *t, const table_request *request)
{
    netcdf_table *n = (netcdf_table *)t;
    netcdf_file *f = &n->file;
    TRY(netcdf_open(f, t->path));
    TRY(row_dimensions_choose(f, request->options, &n->rows));
    box rows = row_dimensions_box(&n->rows);
    if (box_elements(&rows) > SIZE_MAX >> 16)
        return REFUSE("%s would have more than 2^48 rows; name fewer dimensions in --row-dims",
                      t->path);
    t->is_arrays = true;
    for (netcdf_variable *v = f->variables; v < f->variables + f->count; v++) {
        TRY(add_variable(n, v, box_elements(&rows)));
        if (v->is_coordinate && span_is(span_of(v->name), "y")) /* of a map, and not the target */
            t->is_arrays = false;
    }
    return STATUS_OK;
}

/* Consecutive rows of the table, for which a variable's row stays or counts up. */
typedef struct {
    size_t row, count;
    bool stays;
} run;

static run find_run(const row_dimensions *rows, const netcdf_variable *v, size_t table_row)
{
    const array_reader *a = &v->array;
    run r = {0, 1, false};
    size_t own_axis = a->row_rank, own_rows = 1, span_rows = 1, rest = table_row;
    bool is_unbroken = true;
    for (size_t axis = rows->count; axis--;) {
        size_t length = rows->items[axis].length;
        bool lacks = !own_axis || strcmp(v->dimensions[a->order[own_axis - 1]].name,
                                         rows->items[axis].name) != 0;
        own_axis -= !lacks;
        r.row += lacks ? 0 : rest % length * own_rows;
        own_rows *= lacks ? 1 : length;
        rest /= length;
        r.stays = span_rows == 1 ? lacks : r.stays;
        is_unbroken &= length == 1 || lacks == r.stays;
        span_rows *= is_unbroken ? length : 1;
    }
    r.count = span_rows - table_row % span_rows;
    return r;
}

/* Stops where the variable would have to be read again, which would free its strings. */
static status repeat_rows(netcdf_table *n, netcdf_source *s, size_t most)
{
    array_reader *a = &s->variable->array;
    size_t size = array_row_elements(a) * a->element_size;
    size_t capacity = size_max(REPEATED_BYTES / size, 1);
    if (!s->repeated)
        TRY(pool_allocate(&n->table.memory, &s->repeated, capacity, size));
    most = size_min(most, capacity);
    s->batch = (stored_rows){s->repeated, size, 0};
    while (s->batch.count < most) {
        run r = find_run(&n->rows, s->variable, n->table.first + s->batch.count);
        if (s->batch.count && (r.row < a->held.begin || r.row >= a->held.end))
            break;
        stored_rows own;
        TRY(array_read(a, &n->file.room, r.row, &own));
        size_t count =
            size_min(size_min(r.count, most - s->batch.count), r.stays ? most : own.count);
        box_copy(&(box){.rank = 1, .count = {count}}, size, own.first,
                 &(strides){{r.stays ? 0 : size}}, s->repeated + s->batch.count * size,
                 &(strides){{size}});
        s->batch.count += count;
    }
    return STATUS_OK;
}

static status netcdf_advance(table *t, size_t most)
{
    netcdf_table *n = (netcdf_table *)t;
    n->file.room.until = t->until;
    for (size_t i = 0; i < t->used_count; i++)
        TRY(netcdf_use(n->sources[t->used[i]].variable, &t->request.options->missing));
    for (size_t i = 0; i < t->used_count; i++) {
        netcdf_source *s = &n->sources[t->used[i]];
        array_reader *a = &s->variable->array;
        TRY(a->is_repeated ? repeat_rows(n, s, most)
                           : array_read(a, &n->file.room, t->first, &s->batch));
        most = size_min(most, s->batch.count);
    }
    t->count = most;
    return STATUS_OK;
}

void netcdf_widen(const netcdf_variable *v, stored_rows rows, double *to)
{
    values_widen(v->type, rows, 1, to, 1);
    values_unpack(&v->packing, rows.count, 1, to, 1);
}

/* Some rows of the batch, from one of the field's values on. */
static stored_rows stored_from(const netcdf_source *s, range rows, size_t value)
{
    size_t place = s->picks ? s->picks[value] : value;
    return (stored_rows){s->batch.first + rows.begin * s->batch.stride + place * s->variable->size,
                         s->batch.stride, range_length(rows)};
}

/* To the millisecond if the steps are long, so that a time is the same from any origin. */
static double to_date(const netcdf_variable *v, double steps)
{
    double date = time_to_date(&v->time, steps);
    return v->time.step > 1 ? rint(date * 1000) / 1000 : date;
}

static void netcdf_numbers(table *t, size_t index, double *to, size_t stride)
{
    const field *f = &t->fields[index];
    const netcdf_source *s = &((netcdf_table *)t)->sources[index];
    const netcdf_variable *v = s->variable;
    if (f->kind == FIELD_TEXT) {
        for (size_t row = 0; row < t->count; row++)
            to[row * stride] = NAN;
        return;
    }
    size_t width = s->picks ? 1 : f->width;
    for (size_t value = 0; value < f->width; value += width)
        values_widen(v->type, stored_from(s, (range){0, t->count}, value), width, to + value,
                     stride);
    values_unpack(&v->packing, t->count, f->width, to, stride);
    double steps = NAN, date = NAN;
    for (size_t row = 0; f->kind == FIELD_DATES && row < t->count; row++) {
        if (to[row * stride] != steps)
            date = to_date(v, steps = to[row * stride]);
        to[row * stride] = date;
    }
}

static span netcdf_table_text(table *t, size_t index, size_t row)
{
    const field *f = &t->fields[index];
    const netcdf_source *s = &((netcdf_table *)t)->sources[index];
    const netcdf_variable *v = s->variable;
    stored_rows stored = stored_from(s, (range){row, row + 1}, 0);
    if (element_is_text(v->type))
        return values_text(v->type, v->size, stored.first, t->room);
    double value = 0;
    netcdf_widen(v, stored, &value);
    for (size_t i = 0; f->kind == FIELD_TEXT && i < v->labels.count; i++)
        if (v->codes[i] == value)
            return span_of(v->labels.items[i]);
    if (isnan(value) || (f->kind == FIELD_TEXT && v->stored_type > NC_STRING))
        return span_of("");
    return values_number_text(f, f->kind == FIELD_DATES ? to_date(v, value) : value, v->type,
                              stored.first, t->room);
}

static void netcdf_table_close(table *t)
{
    free(((netcdf_table *)t)->sources);
    netcdf_close(&((netcdf_table *)t)->file);
}

const table_reader netcdf_reader = {.size = sizeof(netcdf_table),
                                    .knows_rows = true,
                                    .can_seek = true,
                                    .open = netcdf_table_open,
                                    .advance = netcdf_advance,
                                    .numbers = netcdf_numbers,
                                    .text = netcdf_table_text,
                                    .close = netcdf_table_close,
                                    .describe = netcdf_describe,
                                    .conform = netcdf_conform};
