/* Records the dimensions within a column, and finds a model's levels in a later file. */
#include <math.h>

#include "formats/netcdf/reader.h"
#include "formats/table/layout.h"
#include "formats/table/values.h"
#include "store/json.h"

/* Coordinates are the same if they differ by no more than a float's rounding. */
static const double TOLERANCE = 1e-6;

static json_t *coordinate_to_json(const netcdf_variable *c, char *stored)
{
    double value = 0;
    if (element_is_text(c->type)) {
        span text = span_trim(values_text(c->type, c->size, stored, NULL));
        return json_stringn(text.start, text.length);
    }
    netcdf_widen(c, (stored_rows){stored, 0, 1}, &value);
    return json_real(value);
}

/* Adds a dimension's coordinates, if it has them all. Times are left out: a column of times is a
 * window, which a later file rightly has elsewhere. */
static status add_coordinates(const netcdf_variable *v, dimension d, json_t *axis)
{
    const netcdf_variable *c = netcdf_coordinates(v, d);
    if (!c || c->is_time)
        return STATUS_OK;
    char *stored = NULL;
    TRY(pool_allocate(&v->file->memory, &stored, d.length, c->size));
    if (nc_get_var(c->group, c->id, stored))
        return REFUSE("cannot read '%s' in %s: the file is damaged", c->path, v->file->path);
    json_t *values = json_array();
    for (size_t i = 0; i < d.length; i++)
        json_array_append_new(values, coordinate_to_json(c, stored + i * c->size));
    if (c->type == ELEMENT_STRING)
        nc_free_string(d.length, (char **)stored);
    pool_release(&v->file->memory, stored);
    if (json_array_size(values) == d.length)
        json_object_set(axis, "coordinates", values);
    json_decref(values);
    json_object_set_new(axis, "units", c->units ? json_string(c->units) : NULL);
    return STATUS_OK;
}

/* Appends an object for each of the variable's axes within a row. */
static status describe_axes(const netcdf_variable *v, json_t *axes)
{
    for (size_t i = v->array.row_rank; i < v->rank; i++) {
        dimension d = v->dimensions[v->array.order[i]];
        json_t *axis = json_pack("{s:s, s:I}", "name", d.name, "length", (json_int_t)d.length);
        if (json_array_append_new(axes, axis))
            return REFUSE("in %s, '%s' has a dimension whose name is not UTF-8", v->file->path,
                          v->path);
        TRY(add_coordinates(v, d, axis));
    }
    return STATUS_OK;
}

static size_t axis_number(const json_t *axis, const char *key)
{
    return (size_t)json_integer_value(json_object_get(axis, key));
}

/* One value of a block keeps its index along each axis, and that one coordinate. */
static void narrow_to_element(json_t *axes, size_t element)
{
    for (size_t i = json_array_size(axes); i--;) {
        json_t *axis = json_array_get(axes, i), *values = json_object_get(axis, "coordinates");
        size_t length = size_max(axis_number(axis, "length"), 1), index = element % length;
        element /= length;
        json_object_set_new(axis, "index", json_integer((json_int_t)index));
        if (values)
            json_object_set_new(axis, "coordinates",
                                json_pack("[O]", json_array_get(values, index)));
    }
}

static json_t *list_names(const dimension *items, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_string(items[i].name));
    return array;
}

status netcdf_describe(table *t, size_t index, json_t *layout)
{
    const netcdf_table *n = (const netcdf_table *)t;
    const netcdf_source *s = &n->sources[index];
    const netcdf_variable *v = s->variable;
    json_t *axes = json_array();
    if (json_object_set_new(layout, "axes", axes))
        return FAIL("out of memory");
    TRY(describe_axes(v, axes));
    if (s->is_element)
        narrow_to_element(axes, *s->picks);
    json_object_set_new(layout, "rows", list_names(n->rows.items, n->rows.count));
    json_object_set_new(layout, "dimensions", list_names(v->dimensions, v->rank));
    static const char *const titles[] = {"long_name", "standard_name"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        json_object_set_new(layout, titles[i], json_string(netcdf_text(v, titles[i])));
    json_t *flags = v->labels.count ? json_object() : NULL;
    for (size_t i = 0; i < v->labels.count; i++)
        json_object_set_new(flags, v->labels.items[i], json_real(v->codes[i]));
    json_object_set_new(layout, "flags", flags);
    return STATUS_OK;
}

/* One of a column's axes in training, and the axis of a later file that stands for it. */
typedef struct {
    const json_t *wanted, *found; /* no axis is found for one of length 1 that the file lacks */
    size_t length;                /* of the wanted */
    size_t stride;                /* of the found, in the variable's row */
    size_t *indices;              /* [length] along the found */
} axis_match;

typedef struct {
    netcdf_table *table;
    const netcdf_variable *variable;
    json_t *axes; /* the variable's */
    bool is_taken[MOST_AXES];
    axis_match matches[MOST_AXES];
    size_t count;
} matcher;

static const char *axis_name(const json_t *axis)
{
    return json_text_at(axis, "name");
}

static status refuse_dimension(const matcher *m, const char *verb, const json_t *axis,
                               const char *rest)
{
    const netcdf_variable *v = m->variable;
    return REFUSE(
        "in %s, '%s' is %s, with rows along %s. So it %s the dimension %s within a row, %s",
        v->file->path, v->path,
        v->rank ? dimensions_spell(v->dimensions, v->rank, true).text : "a single value",
        dimensions_spell(m->table->rows.items, m->table->rows.count, false).text, verb,
        axis_name(axis), rest);
}

/* By name; or else, where coordinates will show whether it is the same, under another name. */
static void find_axis(matcher *m, axis_match *match, bool by_name)
{
    const array_reader *a = &m->variable->array;
    for (size_t i = 0; !match->found && i < json_array_size(m->axes); i++) {
        const json_t *axis = json_array_get(m->axes, i);
        bool fits = by_name ? strcmp(axis_name(axis), axis_name(match->wanted)) == 0
                            : json_object_get(axis, "coordinates") &&
                                  json_object_get(match->wanted, "coordinates");
        if (!fits || m->is_taken[i])
            continue;
        m->is_taken[i] = true;
        match->found = axis;
        match->stride = box_product(&a->whole, (range){a->row_rank + i + 1, a->whole.rank});
    }
}

static double distance(const json_t *wanted, const json_t *found, conversion_rule rule)
{
    if (!json_is_number(wanted) || !json_is_number(found))
        return json_equal(wanted, found) ? 0 : INFINITY;
    double a = json_number_value(wanted), b = json_number_value(found) * rule.scale + rule.offset;
    return fabs(a - b) / (fmax(fabs(a), fabs(b)) + TOLERANCE);
}

/* Most files have a coordinate where training had it, or at the other end. */
static size_t find_coordinate(const json_t *wanted, const json_t *all, size_t guess,
                              conversion_rule rule)
{
    size_t count = json_array_size(all), best = NAME_ABSENT;
    double least = TOLERANCE;
    for (size_t tried = 0; tried < count + 2 && least > (tried <= 2 ? TOLERANCE / 8 : 0); tried++) {
        size_t i = tried == 0 ? guess : tried == 1 ? count - 1 - guess : tried - 2;
        double apart = i < count ? distance(wanted, json_array_get(all, i), rule) : INFINITY;
        best = apart < least ? i : best;
        least = fmin(apart, least);
    }
    return best;
}

static status match_coordinates(const matcher *m, axis_match *match)
{
    const netcdf_variable *v = m->variable;
    const char *from = layout_text(match->found, "units"),
               *to = layout_text(match->wanted, "units");
    conversion_rule rule = {1, 0};
    if (from && to && !units_convert(from, to, &rule))
        return REFUSE("in %s, the coordinate %s of '%s' is in %s, and in training it was in %s",
                      v->file->path, axis_name(match->found), v->path, from, to);
    for (size_t i = 0; i < match->length; i++) {
        const json_t *level = json_array_get(json_object_get(match->wanted, "coordinates"), i);
        match->indices[i] =
            find_coordinate(level, json_object_get(match->found, "coordinates"), i, rule);
        if (match->indices[i] != NAME_ABSENT)
            continue;
        char number[NUMBER_SIZE];
        *number_write(number, json_number_value(level), 7) = '\0';
        return REFUSE("in %s, '%s' has no value at %s = %s%s%s, which it had in training; "
                      "interpolate it to the model's levels",
                      v->file->path, v->path, axis_name(match->wanted),
                      json_is_string(level) ? json_string_value(level) : number, to ? " " : "",
                      to ? to : "");
    }
    return STATUS_OK;
}

static status match_indices(const matcher *m, axis_match *match)
{
    size_t length = axis_number(match->wanted, "length");
    TRY(ALLOCATE(&m->table->table.memory, match->indices, match->length));
    if (!match->found)
        return length == 1
                   ? STATUS_OK
                   : refuse_dimension(m, "lacks", match->wanted, "which it had in training");
    if (json_object_get(match->wanted, "coordinates") &&
        json_object_get(match->found, "coordinates"))
        return match_coordinates(m, match);
    size_t first = axis_number(match->wanted, "index");
    if (axis_number(match->found, "length") != length || first >= length)
        return REFUSE("in %s, '%s' has %zu values along %s where the model has %zu",
                      m->variable->file->path, m->variable->path,
                      axis_number(match->found, "length"), axis_name(match->found), length);
    for (size_t i = 0; i < match->length; i++)
        match->indices[i] = first + i;
    return STATUS_OK;
}

static status match_axes(matcher *m, const column *wanted, const json_t *axes)
{
    box shape = {0};
    for (; m->count < size_min(json_array_size(axes), MOST_AXES); m->count++) {
        axis_match *match = &m->matches[m->count];
        match->wanted = json_array_get(axes, m->count);
        match->length =
            json_object_get(match->wanted, "index") ? 1 : axis_number(match->wanted, "length");
        shape.count[shape.rank++] = match->length;
        find_axis(m, match, true);
    }
    if (box_elements(&shape) != wanted->width)
        return REFUSE("the model is damaged: the dimensions of '%s' do not make its width",
                      wanted->name);
    for (axis_match *match = m->matches; match < m->matches + m->count; match++) {
        find_axis(m, match, false);
        TRY(match_indices(m, match));
    }
    for (size_t i = 0; i < json_array_size(m->axes); i++)
        if (!m->is_taken[i] && axis_number(json_array_get(m->axes, i), "length") > 1)
            return refuse_dimension(m, "has", json_array_get(m->axes, i),
                                    "which it lacked in training; name the rows' with --row-dims");
    return STATUS_OK;
}

static status pick_values(const matcher *m, size_t index, range values)
{
    size_t *picks = NULL, count = range_length(values);
    TRY(ALLOCATE(&m->table->table.memory, picks, count));
    bool is_as_stored = count == array_row_elements(&m->variable->array);
    for (size_t i = 0; i < count; i++) {
        size_t rest = values.begin + i;
        for (const axis_match *match = m->matches + m->count; match-- > m->matches;
             rest /= match->length)
            picks[i] += match->indices[rest % match->length] * match->stride;
        is_as_stored &= picks[i] == i;
    }
    m->table->sources[index].picks = is_as_stored ? NULL : picks;
    m->table->table.fields[index].width = count;
    return STATUS_OK;
}

/* A model that learnt from times or classes as plain numbers still gets those. */
static bool wants_stored_numbers(const netcdf_variable *v, const column *wanted)
{
    if (element_is_text(v->type) || v->is_boolean || wanted->kind == COLUMN_DATE)
        return false;
    bool knows_labels = json_object_get(wanted->layout, "flags");
    for (size_t i = 0; i < v->labels.count; i++)
        knows_labels |= names_find(&wanted->levels, v->labels.items[i]) != NAME_ABSENT;
    return wanted->kind == COLUMN_NUMBER || (v->code_count && !knows_labels);
}

status netcdf_conform(table *t, size_t index, const column *wanted, range values)
{
    netcdf_table *n = (netcdf_table *)t;
    const netcdf_variable *v = n->sources[index].variable;
    field *f = &t->fields[index];
    if (wants_stored_numbers(v, wanted))
        f->kind = FIELD_NUMBERS;
    else if (wanted->kind == COLUMN_DATE && v->is_time)
        f->kind = FIELD_DATES;
    const json_t *axes = json_object_get(wanted->layout, "axes");
    if (!axes)
        return STATUS_OK;
    matcher m = {n, v, .axes = json_array()};
    status s = describe_axes(v, m.axes);
    if (s == STATUS_OK)
        s = match_axes(&m, wanted, axes);
    if (s == STATUS_OK)
        s = pick_values(&m, index, values);
    json_decref(m.axes);
    return s;
}
