/* What a variable's type and attributes make of it: numbers, times, classes or text. */
#include <math.h>
#include <string.h>

#include "base/span.h"
#include "formats/netcdf/file.h"
#include "formats/table/values.h"
#include "formats/text/levels.h"

/* Indexed by nc_type. Bytes have no default fill: all their values are in use. */
static const struct {
    element_type type;
    double fill;
} TYPES[] = {[NC_BYTE] = {ELEMENT_INT8, NAN},
             [NC_UBYTE] = {ELEMENT_UINT8, NAN},
             [NC_SHORT] = {ELEMENT_INT16, NC_FILL_SHORT},
             [NC_USHORT] = {ELEMENT_UINT16, NC_FILL_USHORT},
             [NC_INT] = {ELEMENT_INT32, NC_FILL_INT},
             [NC_UINT] = {ELEMENT_UINT32, NC_FILL_UINT},
             [NC_INT64] = {ELEMENT_INT64, (double)NC_FILL_INT64},
             [NC_UINT64] = {ELEMENT_UINT64, (double)NC_FILL_UINT64},
             [NC_FLOAT] = {ELEMENT_FLOAT32, NC_FILL_FLOAT},
             [NC_DOUBLE] = {ELEMENT_FLOAT64, NC_FILL_DOUBLE},
             [NC_CHAR] = {ELEMENT_CHARS, NAN},
             [NC_STRING] = {ELEMENT_STRING, NAN}};

const char *netcdf_text(const netcdf_variable *v, const char *attribute)
{
    nc_type type = NC_NAT;
    size_t length = 0;
    char *text = NULL;
    if (nc_inq_att(v->group, v->id, attribute, &type, &length) || !length)
        return NULL;
    if (type == NC_CHAR)
        return ALLOCATE(&v->file->memory, text, length + 1) ||
                       nc_get_att_text(v->group, v->id, attribute, text) || !*text
                   ? NULL
                   : text;
    if (type != NC_STRING || length > MOST_LEVELS)
        return NULL;
    char **strings = NULL;
    if (ALLOCATE(&v->file->memory, strings, length) ||
        nc_get_att_string(v->group, v->id, attribute, strings))
        return NULL;
    size_t size = 0;
    for (size_t i = 0; i < length; i++)
        size += 1 + (strings[i] ? strlen(strings[i]) : 0);
    if (ALLOCATE(&v->file->memory, text, size) == STATUS_OK)
        for (char *end = text, **string = strings; string < strings + length; string++)
            end = stpcpy(stpcpy(end, string > strings ? " " : ""), *string ? *string : "");
    nc_free_string(length, strings);
    return text && *text ? text : NULL;
}

static bool text_is(const netcdf_variable *v, const char *attribute, const char *word)
{
    const char *text = netcdf_text(v, attribute);
    return text && span_is(span_of(text), word);
}

typedef struct {
    attributes base;
    const netcdf_variable *variable;
} variable_attributes;

static size_t read_numbers(const attributes *a, const char *name, double *values, size_t most)
{
    const netcdf_variable *v = ((const variable_attributes *)a)->variable;
    size_t count = 0;
    if (nc_inq_attlen(v->group, v->id, name, &count) || count > most)
        return 0;
    return nc_get_att_double(v->group, v->id, name, values) ? 0 : count;
}

static bool is_real(const attributes *a, const char *name)
{
    const netcdf_variable *v = ((const variable_attributes *)a)->variable;
    nc_type type = NC_NAT;
    nc_inq_atttype(v->group, v->id, name, &type);
    return type == NC_FLOAT || type == NC_DOUBLE;
}

/* Flags that all lie outside the valid range mark gaps in a measurement, and are no classes. */
static status read_flags(netcdf_variable *v, const attributes *a)
{
    size_t count = 0;
    if (packing_scales(&v->packing) || nc_inq_attlen(v->group, v->id, "flag_values", &count) ||
        nc_inq_attid(v->group, v->id, "flag_masks", &(int){0}) == NC_NOERR)
        return STATUS_OK;
    TRY(ALLOCATE(&v->file->memory, v->codes, count + 1));
    count = read_numbers(a, "flag_values", v->codes, count);
    for (size_t i = 0; i < count; i++) {
        double code = v->codes[i] = packing_as_stored(a, v->codes[i]);
        values_unpack(&v->packing, 1, 1, &code, 1);
        v->code_count = isnan(code) ? v->code_count : count;
    }
    const char *at = netcdf_text(v, "flag_meanings");
    for (size_t length = 0; at && *(at += length + strspn(at + length, " ,\t\n"));)
        TRY(names_add_bytes(&v->labels, at, length = strcspn(at, " ,\t\n")));
    if (v->labels.count != v->code_count)
        names_free(&v->labels);
    return STATUS_OK;
}

/* Steps of no fixed length, such as months, stay numbers with their units. */
static status read_time(netcdf_variable *v)
{
    if (!v->units || !strcasestr(v->units, " since "))
        return STATUS_OK;
    const char *name = netcdf_text(v, "calendar");
    name = name ? name : "standard";
    if (calendar_named(name) == CALENDAR_UNKNOWN && !span_is(span_of(name), "none"))
        return pool_format(&v->file->memory, &v->obstacle,
                           "has the calendar '%s', which ffnn does not know; leave it out with "
                           "--ignore",
                           name);
    v->is_time = time_units_read(v->units, name, &v->time);
    return STATUS_OK;
}

static status interpret_numbers(netcdf_variable *v)
{
    bool is_made_unsigned = element_is_integer(v->type) && text_is(v, "_Unsigned", "true");
    if (is_made_unsigned)
        v->type = element_unsigned(v->type);
    const double *fill = &TYPES[v->stored_type].fill;
    variable_attributes a = {
        {read_numbers, is_real, isnan(*fill) ? NULL : fill, v->type, v->size, is_made_unsigned}, v};
    v->packing = packing_read(&a.base);
    v->is_boolean = v->size == 1 && text_is(v, "dtype", "bool"); /* as xarray writes them */
    v->units = netcdf_text(v, "units");
    TRY(read_flags(v, &a.base));
    return read_time(v);
}

/* A value that is no member is a fill, and reads as missing. */
static status interpret_enumeration(netcdf_variable *v)
{
    nc_type base = NC_NAT;
    int class = 0;
    if (nc_inq_user_type(v->group, v->stored_type, NULL, &v->size, &base, &v->code_count, &class) ||
        class != NC_ENUM) {
        v->obstacle = "holds neither plain numbers nor text; leave it out with --ignore";
        return STATUS_OK;
    }
    v->type = TYPES[base].type;
    TRY(ALLOCATE(&v->file->memory, v->codes, v->code_count + 1));
    for (size_t i = 0; i < v->code_count; i++) {
        char name[NC_MAX_NAME + 1] = "", code[sizeof(int64_t)] = {0};
        nc_inq_enum_member(v->group, v->stored_type, (int)i, name, code);
        values_widen(v->type, (stored_rows){code, 0, 1}, 1, &v->codes[i], 1);
        TRY(names_add(&v->labels, name));
    }
    return STATUS_OK;
}

/* The last dimension of characters is the length of a text, unless other values lie along it. */
static void fold_characters(netcdf_variable *v)
{
    const netcdf_file *f = v->file;
    dimension last = v->dimensions[v->rank - 1];
    for (const netcdf_variable *other = f->variables; other < f->variables + f->count; other++)
        if (v->rank == 1 && other->stored_type != NC_CHAR &&
            netcdf_axis(other, last.name) != NAME_ABSENT)
            return;
    v->size = last.length;
    v->rank--;
    v->obstacle = last.length ? NULL : "is empty";
}

status netcdf_interpret(netcdf_variable *v)
{
    if (v->stored_type > NC_STRING)
        return interpret_enumeration(v);
    v->type = TYPES[v->stored_type].type;
    nc_inq_type(v->group, v->stored_type, NULL, &v->size);
    if (v->type == ELEMENT_CHARS && v->rank)
        fold_characters(v);
    v->is_coordinate |= v->rank == 1 && netcdf_axis(v, v->name) == 0;
    if (netcdf_text(v, "grid_mapping_name")) {
        v->is_coordinate = true;
        v->unsuited = "a map projection";
    }
    return element_is_text(v->type) ? STATUS_OK : interpret_numbers(v);
}
