/* What netCDF, MATLAB and pandas mean by their attributes. */
#include "store/conventions.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "store/container.h"

static bool has_attribute(hid_t object, const char *name)
{
    return H5Aexists(object, name) > 0;
}

static bool attribute_starts(hid_t object, const char *name, const char *start)
{
    char text[64];
    return attribute_read_text(object, name, text, sizeof text) &&
           strncasecmp(text, start, strlen(start)) == 0;
}

bool conventions_hide(hid_t dataset, const char *path)
{
    return strncmp(path, "#refs#/", 7) == 0 || strncmp(path, "#subsystem#/", 12) == 0 ||
           attribute_starts(dataset, "NAME", "This is a netCDF dimension but not");
}

bool conventions_transpose(hid_t dataset)
{
    return has_attribute(dataset, "MATLAB_class");
}

status conventions_check_group(hid_t group, const char *file, const char *path)
{
    if (!has_attribute(group, "pandas_type"))
        return STATUS_OK;
    return REFUSE("%s is a pandas HDFStore, which only pandas can read. Convert it with:\n"
                  "  python3 -c \"import pandas; pandas.read_hdf('%s', '%s')"
                  ".to_csv('table.csv', index=False)\"",
                  file, file, path);
}

/* The count of numbers read: 0 unless the attribute has from 1 to `most` of them. */
static size_t read_numbers(hid_t object, const char *name, double *values, size_t most)
{
    if (!has_attribute(object, name))
        return 0;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    bool read =
        count > 0 && (size_t)count <= most && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return read ? (size_t)count : 0;
}

/* netCDF gives its default fill to HDF5 alone. Bytes have none: all their values are in use. */
static size_t read_default_fill(hid_t dataset, const variable *v, double *fill)
{
    bool is_netcdf = has_attribute(dataset, "_Netcdf4Coordinates") ||
                     has_attribute(dataset, "_Netcdf4Dimid") ||
                     H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
    if (!is_netcdf || v->size == 1)
        return 0;
    hid_t creation = H5Dget_create_plist(dataset);
    H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
    bool read = H5Pfill_value_defined(creation, &defined) >= 0 &&
                defined == H5D_FILL_VALUE_USER_DEFINED &&
                H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, fill) >= 0;
    H5Pclose(creation);
    return read;
}

/* An attribute's value as the variable itself would hold it. */
static double as_stored(const variable *v, bool made_unsigned, double value)
{
    if (made_unsigned && value < 0)
        return value + ldexp(1, 8 * (int)v->size);
    return v->type == ELEMENT_FLOAT32 ? (float)value : value;
}

static void read_packing(hid_t dataset, variable *v)
{
    bool made_unsigned = element_is_integer(v->type) && attribute_starts(dataset, "_Unsigned", "t");
    if (made_unsigned)
        v->type = element_unsigned(v->type);
    packing *p = &v->packing;
    *p = (packing){.scale = 1};
    p->fill_count = read_numbers(dataset, "_FillValue", p->fills, 1);
    if (!p->fill_count)
        p->fill_count = read_default_fill(dataset, v, p->fills);
    p->fill_count += read_numbers(dataset, "missing_value", p->fills + p->fill_count,
                                  MOST_FILLS - p->fill_count);
    for (size_t i = 0; i < p->fill_count; i++)
        p->fills[i] = as_stored(v, made_unsigned, p->fills[i]);

    double valid[2] = {-INFINITY, INFINITY};
    size_t found = read_numbers(dataset, "valid_range", valid, 2) +
                   read_numbers(dataset, "valid_min", &valid[0], 1) +
                   read_numbers(dataset, "valid_max", &valid[1], 1) +
                   read_numbers(dataset, "scale_factor", &p->scale, 1) +
                   read_numbers(dataset, "add_offset", &p->offset, 1);
    p->low = as_stored(v, made_unsigned, valid[0]);
    p->high = as_stored(v, made_unsigned, valid[1]);
    p->applies = found || p->fill_count;
}

void conventions_apply(hid_t dataset, variable *v)
{
    if (has_attribute(dataset, "MATLAB_empty"))
        v->obstacle = "is empty";
    else if (attribute_starts(dataset, "MATLAB_class", "char") ||
             has_attribute(dataset, "MATLAB_object_decode"))
        v->obstacle = "is MATLAB text or an object: save it as numbers, or use writetable for CSV";
    v->is_boolean |= attribute_starts(dataset, "MATLAB_class", "logical");
    if (!attribute_read_text(dataset, "units", v->epoch, sizeof v->epoch) ||
        !strstr(v->epoch, " since "))
        v->epoch[0] = '\0';
    if (!v->obstacle && !element_is_text(v->type))
        read_packing(dataset, v);
}
