/* Copies dimensions and coordinates, from the inputs or from a model. */
#include "formats/netcdf/grid_copy.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "formats/netcdf/reader.h"
#include "formats/table/layout.h"
#include "formats/table/values.h"

enum { COPIED_ROWS = 4096 };

typedef struct {
    grid_variable variable;
    const char *path, *units;
    bool is_unpacked; /* into doubles, since the files may differ in packing and units */
    bool is_joined;   /* it lies along the first dimension, so each file has a part */
    bool is_time;
    time_units time;
    size_t written;  /* rows */
    uint64_t digest; /* of the first file's values */
} coordinate;

typedef struct {
    grid_file *file;
    const char *first_path;
    size_t file_count;
    coordinate *coordinates;
    size_t count;
} copier;

bool grid_is_measured(const table *t, size_t index)
{
    if (t->reader != &netcdf_reader)
        return true;
    const netcdf_variable *v = ((const netcdf_table *)t)->sources[index].variable;
    return !v->is_coordinate && !v->array.is_repeated;
}

static status refuse_other_grid(const copier *c, const table *t, const char *difference)
{
    return REFUSE("%s and %s differ in %s, so their predictions do not fit one netCDF file; "
                  "predict each on its own",
                  c->first_path, t->path, difference);
}

static status measure(copier *c, const table *t)
{
    row_dimensions *rows = &c->file->rows;
    if (t->reader != &netcdf_reader)
        return refuse_other_grid(c, t, "format");
    const row_dimensions *own = &((const netcdf_table *)t)->rows;
    if (c->file_count++ == 0) {
        *rows = *own;
        for (size_t i = 0; i < rows->count; i++)
            TRY(pool_format(&c->file->memory, &rows->items[i].name, "%s", own->items[i].name));
        return pool_format(&c->file->memory, &c->first_path, "%s", t->path);
    }
    if (!own->count || own->count != rows->count)
        return refuse_other_grid(c, t, "their dimensions");
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(own->items[i].name, rows->items[i].name) != 0 ||
            (i && own->items[i].length != rows->items[i].length))
            return refuse_other_grid(c, t, rows->items[i].name);
    rows->items[0].length += own->items[0].length;
    return STATUS_OK;
}

static status copy_attributes(grid_file *g, const netcdf_variable *from, const coordinate *to)
{
    static const char *const of_packing =
        " _FillValue missing_value scale_factor add_offset _Unsigned "
        "valid_range valid_min valid_max actual_range ";
    int count = 0;
    nc_inq_varnatts(from->group, from->id, &count);
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1] = "";
        const char *word = NULL;
        nc_type type = NC_NAT;
        nc_inq_attname(from->group, from->id, i, name);
        nc_inq_atttype(from->group, from->id, name, &type);
        TRY(pool_format(&g->memory, &word, " %s ", name));
        bool is_retyped = to->variable.type != from->stored_type || to->is_unpacked;
        bool is_dropped = strstr(" bounds climatology coordinates _Encoding ", word) ||
                          (is_retyped && strstr(of_packing, word)) ||
                          (strcmp(name, "_FillValue") == 0 && type != from->stored_type);
        if (!is_dropped && type <= NC_STRING)
            TRY(grid_file_check(g,
                                nc_copy_att(from->group, from->id, name, g->id, to->variable.id)));
    }
    return STATUS_OK;
}

static status name_coordinate(grid_file *g, const netcdf_variable *from, grid_variable *v)
{
    if (from->rank == 1 && netcdf_axis(from, from->name) == 0)
        return pool_format(&g->memory, &v->name, "%s", from->name);
    TRY(grid_file_name(g, from->name, &v->name));
    if (netcdf_text(from, "grid_mapping_name")) {
        g->projection = v->name;
        return STATUS_OK;
    }
    return pool_format(&g->memory, &g->coordinates, "%s%s%s", g->coordinates ? g->coordinates : "",
                       g->coordinates ? " " : "", v->name);
}

static status define_coordinate(copier *c, const netcdf_variable *from)
{
    grid_file *g = c->file;
    coordinate *to = &c->coordinates[c->count++];
    grid_variable *v = &to->variable;
    bool is_text = element_is_text(from->type);
    *to = (coordinate){.is_unpacked = c->file_count > 1 && from->rank && !is_text,
                       .is_time = from->is_time,
                       .time = from->time};
    v->type = is_text ? NC_STRING : to->is_unpacked ? NC_DOUBLE : from->stored_type;
    for (size_t i = 0; i < g->rows.count; i++) {
        size_t axis = netcdf_axis(from, g->rows.items[i].name);
        if (axis == NAME_ABSENT)
            continue;
        to->is_joined |= i == 0;
        v->whole.count[v->row_rank] = g->rows.items[i].length;
        v->dimensions[v->row_rank] = g->shape.dimensions[i];
        v->order[v->row_rank++] = axis;
    }
    v->whole.rank = v->row_rank;
    TRY(pool_format(&g->memory, &to->path, "%s", from->path));
    TRY(pool_format(&g->memory, &to->units, "%s", from->units ? from->units : ""));
    TRY(name_coordinate(g, from, v));
    TRY(grid_file_add(g, v));
    return copy_attributes(g, from, to);
}

/* A single value, such as a file's time, holds for no more than that file. */
static status define_coordinates(copier *c, const netcdf_file *f)
{
    TRY(ALLOCATE(&c->file->memory, c->coordinates, f->count));
    for (const netcdf_variable *v = f->variables; v < f->variables + f->count; v++) {
        bool holds = v->rank || c->file_count == 1 || netcdf_text(v, "grid_mapping_name");
        if (v->is_coordinate && !v->obstacle && v->stored_type <= NC_STRING && holds &&
            v->array.row_rank == v->rank && nc_inq_varid(c->file->id, v->name, &(int){0}))
            TRY(define_coordinate(c, v));
    }
    return STATUS_OK;
}

/* Into the first file's units. */
static bool find_rule(const netcdf_variable *from, const coordinate *to, conversion_rule *rule)
{
    *rule = (conversion_rule){1, 0};
    if (!from->is_time || !to->is_time)
        return !from->units || !*to->units || units_convert(from->units, to->units, rule);
    *rule = (conversion_rule){from->time.step / to->time.step,
                              (from->time.origin - to->time.origin) / to->time.step};
    return from->time.calendar == to->time.calendar ||
           (from->time.calendar <= CALENDAR_JULIAN && to->time.calendar <= CALENDAR_JULIAN);
}

/* Some rows of a coordinate, in the type that they are written in. */
typedef struct {
    const void *values;
    double numbers[COPIED_ROWS];
    names texts;
    uint64_t digest; /* of all rows so far */
} coordinate_rows;

static status convert_rows(const netcdf_variable *from, const coordinate *to, stored_rows stored,
                           conversion_rule rule, coordinate_rows *rows)
{
    names_free(&rows->texts);
    if (element_is_text(from->type)) {
        for (size_t i = 0; i < stored.count; i++) {
            span text = values_text(from->type, from->size, stored.first + i * stored.stride, NULL);
            TRY(names_add_bytes(&rows->texts, text.start, text.length));
            rows->digest = hash_text(rows->digest, rows->texts.items[i]);
        }
        rows->values = rows->texts.items;
        return STATUS_OK;
    }
    netcdf_widen(from, stored, rows->numbers);
    for (size_t i = 0; i < stored.count; i++) {
        rows->numbers[i] = rows->numbers[i] * rule.scale + rule.offset;
        rows->digest = hash_words(rows->digest, &(double){(float)rows->numbers[i]}, 1);
    }
    rows->values = to->is_unpacked ? (const void *)rows->numbers : stored.first;
    return STATUS_OK;
}

static status copy_values(copier *c, const table *t, netcdf_variable *from, coordinate *to,
                          coordinate_rows *rows)
{
    conversion_rule rule;
    if (!find_rule(from, to, &rule))
        return refuse_other_grid(c, t, to->path);
    bool writes = to->is_joined || !to->written;
    stored_rows stored;
    for (size_t row = 0; row < array_rows(&from->array); row += stored.count) {
        TRY(array_read(&from->array, &from->file->room, row, &stored));
        stored.count = size_min(stored.count, COPIED_ROWS);
        TRY(convert_rows(from, to, stored, rule, rows));
        if (writes)
            TRY(grid_file_write(c->file, &to->variable,
                                (range){to->written, to->written + stored.count}, rows->values));
        to->written += writes ? stored.count : 0;
    }
    to->digest = writes ? rows->digest : to->digest;
    return to->digest == rows->digest ? STATUS_OK : refuse_other_grid(c, t, to->path);
}

static bool is_alike(const grid_file *g, const netcdf_variable *v, const coordinate *to)
{
    size_t shared = 0;
    for (size_t i = 0; i < g->rows.count; i++)
        for (size_t axis = 0; axis < to->variable.row_rank; axis++)
            shared += to->variable.dimensions[axis] == g->shape.dimensions[i] &&
                      netcdf_axis(v, g->rows.items[i].name) != NAME_ABSENT;
    return strcmp(v->path, to->path) == 0 && !v->obstacle && v->rank == shared &&
           shared == to->variable.row_rank &&
           element_is_text(v->type) == (to->variable.type == NC_STRING);
}

static status copy_coordinate(copier *c, table *t, coordinate *to)
{
    netcdf_file *f = &((netcdf_table *)t)->file;
    netcdf_variable *from = f->variables;
    while (from < f->variables + f->count && !is_alike(c->file, from, to))
        from++;
    if (from == f->variables + f->count)
        return refuse_other_grid(c, t, to->path);
    if (from->rank) /* a projection is all attributes, and its value is seldom written */
        TRY(netcdf_use(from, &t->request.options->missing));
    coordinate_rows rows = {0};
    status s = copy_values(c, t, from, to, &rows);
    names_free(&rows.texts);
    return s;
}

status grid_copy_rows(grid_file *g, table_at *open, void *context)
{
    copier c = {.file = g};
    table *t = NULL;
    TRY(open(context, 0, &t));
    if (t->reader != &netcdf_reader) {
        g->rows = (row_dimensions){.items = {{"row", NC_UNLIMITED}}, .count = 1};
        return grid_file_add_rows(g);
    }
    while (t) {
        TRY(measure(&c, t));
        TRY(open(context, c.file_count, &t));
    }
    TRY(grid_file_add_rows(g));
    for (size_t file = 0; file < c.file_count; file++) {
        TRY(open(context, file, &t));
        if (file == 0)
            TRY(define_coordinates(&c, &((netcdf_table *)t)->file));
        for (size_t i = 0; i < c.count; i++)
            TRY(copy_coordinate(&c, t, &c.coordinates[i]));
    }
    return open(context, 0, &t);
}

static status write_levels(grid_file *g, const char *name, int dimension_id, const json_t *axis)
{
    const json_t *levels = json_object_get(axis, "coordinates");
    bool is_text = json_is_string(json_array_get(levels, 0));
    grid_variable v = {.name = name,
                       .whole = {.rank = 1, .count = {json_array_size(levels)}},
                       .row_rank = 1,
                       .dimensions = {dimension_id},
                       .type = is_text ? NC_STRING : NC_DOUBLE};
    TRY(grid_file_add(g, &v));
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const char *text = json_string_value(json_array_get(levels, i));
        double number = json_number_value(json_array_get(levels, i));
        TRY(grid_file_write(g, &v, (range){i, i + 1}, is_text ? (const void *)&text : &number));
    }
    return grid_file_label(g, v.id, "units", layout_text(axis, "units"));
}

/* Targets that came from one file share their dimensions. */
static status add_axis(grid_file *g, const char *name, size_t length, const json_t *axis,
                       grid_variable *v)
{
    int *id = &v->dimensions[v->whole.rank], found = 0;
    size_t known = 0;
    bool is_shared = !nc_inq_dimid(g->id, name, &found) && !nc_inq_dimlen(g->id, found, &known) &&
                     known == length;
    for (size_t i = 0; i < v->whole.rank; i++)
        is_shared &= v->dimensions[i] != found;
    v->whole.count[v->whole.rank++] = length;
    *id = found;
    if (is_shared)
        return STATUS_OK;
    TRY(grid_file_name(g, name, &name));
    TRY(grid_file_check(g, nc_def_dim(g->id, name, length, id)));
    return json_object_get(axis, "coordinates") ? write_levels(g, name, *id, axis) : STATUS_OK;
}

/* A dimension's place among the column's in training, from 1; or 0. */
static size_t trained_place(const column *c, const char *name)
{
    const json_t *all = json_object_get(c->layout, "dimensions");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (json_is_string(json_array_get(all, i)) &&
            strcmp(json_string_value(json_array_get(all, i)), name) == 0)
            return i + 1;
    return 0;
}

status grid_copy_column(grid_file *g, const column *c, grid_variable *v)
{
    *v = g->shape;
    size_t places[MOST_AXES] = {0};
    for (size_t i = 0; i < g->rows.count; i++)
        places[i] = trained_place(c, g->rows.items[i].name);
    const json_t *axes = json_object_get(c->layout, "axes");
    if (v->whole.rank + size_max(json_array_size(axes), 1) > MOST_AXES)
        return REFUSE("'%s' would have more than %d dimensions", c->name, MOST_AXES);
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *axis = json_array_get(axes, i);
        const char *name = layout_text(axis, "name");
        if (!name || json_object_get(axis, "index"))
            continue;
        places[v->whole.rank] = trained_place(c, name);
        TRY(add_axis(g, name, (size_t)json_integer_value(json_object_get(axis, "length")), axis,
                     v));
    }
    if (!axes && c->width > 1)
        TRY(add_axis(g, "column", c->width, NULL, v));
    if (box_product(&v->whole, (range){v->row_rank, v->whole.rank}) != c->width)
        return REFUSE("the model is damaged: the dimensions of '%s' do not make its width",
                      c->name);
    for (size_t i = 0; i < v->whole.rank; i++) {
        v->order[i] = 0;
        for (size_t j = 0; j < v->whole.rank; j++)
            v->order[i] += places[j] < places[i] || (places[j] == places[i] && j < i);
    }
    return STATUS_OK;
}
