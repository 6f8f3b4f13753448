/* Decides which dimensions make the rows. */
#include "formats/netcdf/row_dimensions.h"

#include <fnmatch.h>
#include <stdio.h>

#include "formats/table/layout.h"

/* A table with this many times more targets than rows probably lies on its side. */
enum { SIDEWAYS_RATIO = 16 };

typedef enum { ALONG_OTHER, ALONG_TIME, ALONG_LEVELS, ALONG_GROUND } direction;

box row_dimensions_box(const row_dimensions *r)
{
    box b = {.rank = r->count};
    for (size_t axis = 0; axis < r->count; axis++)
        b.count[axis] = r->items[axis].length;
    return b;
}

names_text dimensions_spell(const dimension *items, size_t count, bool with_lengths)
{
    names_text spelled = {""};
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(spelled.text);
        size_t room = sizeof spelled.text - used;
        if (with_lengths)
            snprintf(spelled.text + used, room, "%s%s %zu%s", i ? ", " : "(", items[i].name,
                     items[i].length, i + 1 == count ? ")" : "");
        else
            snprintf(spelled.text + used, room, "%s%s", i ? "," : "", items[i].name);
    }
    return spelled;
}

/* Whether a column's name or pattern covers the variable, or a value in it, or its group. */
static bool is_covered(const netcdf_variable *v, const char *pattern)
{
    pattern += *pattern == '/';
    for (const char *path = v->path; path;
         path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL) {
        span rest = span_of(pattern);
        if (fnmatch(pattern, path, FNM_CASEFOLD | FNM_LEADING_DIR) == 0 ||
            (span_take(&rest, path) && (!rest.length || span_take(&rest, "["))))
            return true;
    }
    return false;
}

static const netcdf_variable *find_variable(const netcdf_file *f, const char *pattern)
{
    const netcdf_variable *found = NULL;
    for (const netcdf_variable *v = f->variables; v < f->variables + f->count; v++)
        if (strcmp(v->path, pattern) == 0 || (!found && is_covered(v, pattern)))
            found = v;
    return found;
}

static bool add_from(row_dimensions *r, const netcdf_variable *v, const char *name)
{
    size_t axis = v && name ? netcdf_axis(v, name) : NAME_ABSENT;
    if (axis == NAME_ABSENT || r->count == MOST_AXES)
        return false;
    r->items[r->count++] = v->dimensions[axis];
    return true;
}

static status refuse_unknown_dimension(const netcdf_file *f, const char *name)
{
    names known = {0};
    status s = STATUS_OK;
    for (const netcdf_variable *v = f->variables; v < f->variables + f->count; v++)
        for (size_t axis = 0; !s && axis < v->rank; axis++)
            if (names_find(&known, v->dimensions[axis].name) == NAME_ABSENT)
                s = names_add(&known, v->dimensions[axis].name);
    if (s == STATUS_OK)
        s = REFUSE("%s has no dimension '%s' for --row-dims. It has: %s", f->path, name,
                   names_describe(&known, 40).text);
    names_free(&known);
    return s;
}

/* Several groups may have a dimension of one name. Then that of `anchor` is meant, which is the
 * first target in training, and the first input later. */
static status take_given(const netcdf_file *f, const netcdf_variable *anchor, const names *given,
                         row_dimensions *r)
{
    for (size_t i = 0; i < given->count; i++) {
        const char *name = given->items[i];
        if (names_find(given, name) != i)
            return REFUSE("--row-dims names '%s' twice", name);
        bool is_found = add_from(r, anchor, name);
        for (size_t v = 0; !is_found && v < f->count; v++)
            is_found = add_from(r, &f->variables[v], name);
        if (!is_found)
            return refuse_unknown_dimension(f, name);
    }
    return STATUS_OK;
}

static const netcdf_variable *find_column(const netcdf_file *f, const data_options *options,
                                          const column *c)
{
    bool is_renamed = options->features.count == 1 && options->wanted->inputs.count == 1 &&
                      c == options->wanted->inputs.items;
    const netcdf_variable *v = is_renamed ? find_variable(f, options->features.items[0]) : NULL;
    return v ? v : find_variable(f, c->name);
}

static const column *wanted_column(const schema *s, size_t i)
{
    return i < s->inputs.count ? &s->inputs.items[i] : &s->targets.items[i - s->inputs.count];
}

static const json_t *remembered_rows(const schema *s)
{
    return json_object_get(s->inputs.items[0].layout, "rows");
}

/* Whether --row-dims just repeats training's. It then says nothing about this file, which may be
 * held-out data on another grid. */
static bool are_given_as_in_training(const data_options *options)
{
    const json_t *remembered = options->wanted ? remembered_rows(options->wanted) : NULL;
    bool are_same = json_array_size(remembered) == options->row_dims.count;
    for (size_t i = 0; are_same && i < options->row_dims.count; i++) {
        const char *name = json_string_value(json_array_get(remembered, i));
        are_same = name && strcmp(name, options->row_dims.items[i]) == 0;
    }
    return are_same;
}

/* Whether the wanted variables still have all the dimensions that made the rows in training. */
static bool take_remembered(const netcdf_file *f, const data_options *options, row_dimensions *r)
{
    const schema *s = options->wanted;
    const json_t *remembered = remembered_rows(s);
    for (size_t i = 0; i < json_array_size(remembered); i++)
        for (size_t c = 0; r->count == i && c < s->inputs.count + s->targets.count; c++)
            add_from(r, find_column(f, options, wanted_column(s, c)),
                     json_string_value(json_array_get(remembered, i)));
    return r->count && r->count == json_array_size(remembered);
}

static bool is_column_axis(const json_t *axes, const char *name)
{
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *axis = layout_text(json_array_get(axes, i), "name");
        if (axis && strcmp(axis, name) == 0)
            return true;
    }
    return false;
}

/* A variable's dimensions but for its column's. Where the column has no names for those, they are
 * the last few, which hold its values. */
static row_dimensions leave_column_axes(const netcdf_variable *v, const column *c, bool transpose)
{
    row_dimensions r = {.repeats = true};
    const json_t *axes = json_object_get(c->layout, "axes");
    for (size_t i = 0; i < v->rank; i++) {
        dimension d = v->dimensions[transpose ? v->rank - 1 - i : i];
        if (!is_column_axis(axes, d.name))
            r.items[r.count++] = d;
    }
    if (axes || !r.count)
        return r;
    box all = row_dimensions_box(&r);
    while (r.count > 1 &&
           (box_product(&all, (range){r.count - 1, all.rank}) <= c->width || strchr(c->name, '[')))
        r.count--;
    return r;
}

static void infer_from_inputs(const netcdf_file *f, const data_options *options, row_dimensions *r)
{
    const columns *inputs = &options->wanted->inputs;
    r->count = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++) {
        const netcdf_variable *v = find_column(f, options, c);
        row_dimensions own = v ? leave_column_axes(v, c, options->transpose) : *r;
        *r = own.count > r->count ? own : *r;
    }
}

static bool is_one_of(const char *text, const char *words)
{
    char word[NC_MAX_NAME + 3];
    snprintf(word, sizeof word, " %s ", text ? text : "?");
    return strcasestr(words, word);
}

static direction find_direction(const netcdf_variable *v, dimension d)
{
    const netcdf_variable *c = netcdf_coordinates(v, d);
    const char *axis = c ? netcdf_text(c, "axis") : NULL, *units = c ? c->units : NULL;
    if ((c && c->is_time) || is_one_of(d.name, " time valid_time "))
        return ALONG_TIME;
    if (is_one_of(d.name, " lev ilev level plev z depth height bottom_top ") ||
        is_one_of(axis, " Z ") || is_one_of(units, " Pa hPa mbar millibars ") ||
        (c && netcdf_text(c, "positive")))
        return ALONG_LEVELS;
    bool is_ground =
        is_one_of(d.name,
                  " lat latitude lon longitude x y ncol ncells cell south_north west_east ") ||
        is_one_of(axis, " X Y ") || is_one_of(units, " degrees_north degrees_east ");
    return is_ground ? ALONG_GROUND : ALONG_OTHER;
}

/* Whether a target looks like a field, so that one row for each index of `first` is a guess. */
static bool is_ambiguous(const netcdf_variable *v, size_t first, size_t *width)
{
    size_t others = 0, rows = v->dimensions[first].length;
    bool spans_ground = false;
    *width = 1;
    for (size_t axis = 0; axis < v->rank; axis++)
        if (axis != first && v->dimensions[axis].length > 1) {
            others++;
            *width *= v->dimensions[axis].length;
            spans_ground |= find_direction(v, v->dimensions[axis]) == ALONG_GROUND;
        }
    direction along = find_direction(v, v->dimensions[first]);
    size_t ratio = others > 1 || along == ALONG_TIME ? 1 : SIDEWAYS_RATIO;
    return others && rows &&
           (along == ALONG_LEVELS || (along != ALONG_OTHER && spans_ground) ||
            *width > ratio * rows);
}

static status check_unambiguous(const netcdf_variable *v, bool transpose)
{
    size_t first = transpose ? v->rank - 1 : 0, width = 1;
    if (!v->rank || !is_ambiguous(v, first, &width))
        return STATUS_OK;
    row_dimensions places = {0};
    for (size_t axis = 0; axis < v->rank; axis++)
        if (find_direction(v, v->dimensions[axis]) != ALONG_LEVELS)
            places.items[places.count++] = v->dimensions[axis];
    dimension d = v->dimensions[first];
    return REFUSE("in %s, '%s' is %s, which could be %zu row%s of %zu targets, or a row for each "
                  "place. Say which: --row-dims %s for a row at each place, or --row-dims %s",
                  v->file->path, v->path, dimensions_spell(v->dimensions, v->rank, true).text,
                  d.length, d.length == 1 ? "" : "s", width,
                  dimensions_spell(places.count ? places.items : v->dimensions,
                                   places.count ? places.count : v->rank, false)
                      .text,
                  d.name);
}

/* With no target to go by, the choice of columns is about to be refused, and any rows will do. */
static status take_targets_first(const netcdf_file *f, const netcdf_variable *target,
                                 const data_options *options, row_dimensions *r)
{
    for (size_t i = 0; target && i < size_max(options->target.count, 1); i++) {
        const netcdf_variable *v = i ? find_variable(f, options->target.items[i]) : target;
        if (v)
            TRY(check_unambiguous(v, options->transpose));
    }
    if (target && !target->rank)
        return REFUSE("in %s, '%s' is a single value, not one for each row", f->path, target->path);
    r->repeats = !target;
    if (target)
        r->items[r->count++] = target->dimensions[options->transpose ? target->rank - 1 : 0];
    return STATUS_OK;
}

status row_dimensions_choose(const netcdf_file *f, const data_options *options, row_dimensions *r)
{
    *r = (row_dimensions){.repeats = true};
    const netcdf_variable *anchor =
        options->wanted ? find_column(f, options, options->wanted->inputs.items)
                        : find_variable(f, options->target.count ? options->target.items[0] : "y");
    if (options->row_dims.count) {
        status s = take_given(f, anchor, &options->row_dims, r);
        if (s == STATUS_OK || !are_given_as_in_training(options))
            return s;
        r->count = 0;
    }
    if (!options->wanted)
        return take_targets_first(f, anchor, options, r);
    if (!take_remembered(f, options, r))
        infer_from_inputs(f, options, r);
    return STATUS_OK;
}
