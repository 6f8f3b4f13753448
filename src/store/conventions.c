/* What netCDF, MATLAB and pandas mean by their attributes. */
#include "store/conventions.h"

#include <string.h>
#include <strings.h>

#include "store/attribute.h"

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

static bool is_bare_dimension(hid_t object)
{
    return attribute_starts(object, "NAME", "This is a netCDF dimension but not");
}

bool conventions_hide(hid_t object, const char *path)
{
    return strcmp(path, "#refs#") == 0 || strcmp(path, "#subsystem#") == 0 ||
           is_bare_dimension(object);
}

bool conventions_is_matlab(hid_t dataset)
{
    return has_attribute(dataset, "MATLAB_class");
}

bool conventions_is_sparse(hid_t group)
{
    return has_attribute(group, "MATLAB_sparse");
}

static bool has_netcdf_dimensions(hid_t object)
{
    return has_attribute(object, "_Netcdf4Coordinates") || has_attribute(object, "_Netcdf4Dimid");
}

static herr_t find_dimension(hid_t root, const char *name, const H5L_info_t *link, void *unused)
{
    (void)unused;
    hid_t object = link->type == H5L_TYPE_HARD ? H5Oopen(root, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (object < 0)
        return 0;
    bool is_found = has_netcdf_dimensions(object) || is_bare_dimension(object);
    H5Oclose(object);
    return is_found;
}

/* Only since its version 4.4.1 does netCDF sign its files. */
bool conventions_is_netcdf(hid_t file)
{
    return has_attribute(file, "_NCProperties") || has_attribute(file, "_nc3_strict") ||
           H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, find_dimension, NULL) > 0;
}

status conventions_check_group(hid_t group, const char *file, const char *path)
{
    if (!has_attribute(group, "pandas_type"))
        return STATUS_OK;
    return REFUSE("%s holds %s as a pandas HDFStore, which only pandas can read; make a dataset of "
                  "it with ffnn.prepare(pandas.read_hdf(...), 'data.h5')",
                  file, path);
}

typedef struct {
    attributes base;
    hid_t dataset;
    bool tells_types;
} dataset_attributes;

static size_t read_numbers(const attributes *a, const char *name, double *values, size_t most)
{
    hid_t object = ((const dataset_attributes *)a)->dataset;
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

static bool is_real(const attributes *a, const char *name)
{
    const dataset_attributes *d = (const dataset_attributes *)a;
    hid_t attribute = H5Aopen(d->dataset, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    bool is_float = H5Tget_class(type) == H5T_FLOAT;
    H5Tclose(type);
    H5Aclose(attribute);
    return d->tells_types && is_float;
}

/* netCDF gives its default fill to HDF5 alone. Bytes have none: all their values are in use. */
static bool read_default_fill(hid_t dataset, const variable *v, double *fill)
{
    bool is_netcdf = has_netcdf_dimensions(dataset) ||
                     H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
    if (!is_netcdf || v->size == 1)
        return false;
    hid_t creation = H5Dget_create_plist(dataset);
    H5D_fill_value_t defined = H5D_FILL_VALUE_UNDEFINED;
    bool read = H5Pfill_value_defined(creation, &defined) >= 0 &&
                defined == H5D_FILL_VALUE_USER_DEFINED &&
                H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, fill) >= 0;
    H5Pclose(creation);
    return read;
}

static void read_packing(hid_t dataset, catalog_options options, variable *v)
{
    bool made_unsigned = element_is_integer(v->type) && attribute_starts(dataset, "_Unsigned", "t");
    if (made_unsigned)
        v->type = element_unsigned(v->type);
    double fill = 0;
    dataset_attributes a = {{read_numbers, is_real,
                             read_default_fill(dataset, v, &fill) ? &fill : NULL, v->type, v->size,
                             made_unsigned},
                            dataset,
                            !options.as_version_1};
    v->packing = packing_read(&a.base);
}

void conventions_apply(hid_t dataset, catalog_options options, variable *v)
{
    if (has_attribute(dataset, "MATLAB_empty"))
        v->obstacle = "is empty";
    else if (attribute_starts(dataset, "MATLAB_class", "char") ||
             has_attribute(dataset, "MATLAB_object_decode"))
        v->obstacle = "is MATLAB text or an object: save it as numbers, or use writetable for CSV";
    v->is_boolean |= attribute_starts(dataset, "MATLAB_class", "logical");
    if (!attribute_read_text(dataset, "units", v->units, sizeof v->units))
        v->units[0] = '\0';
    if (!v->obstacle && !element_is_text(v->type))
        read_packing(dataset, options, v);
}
