/* Reads and writes attributes of one element. */
#include "store/attribute.h"

#include <stdio.h>
#include <string.h>

static bool attribute_write(hid_t object, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = attribute >= 0 && H5Awrite(attribute, type, value) >= 0;
    H5Sclose(space);
    return attribute >= 0 && H5Aclose(attribute) >= 0 && written;
}

/* Fixed-length, because the heap of variable-length strings has no checksum. */
bool attribute_write_text(hid_t object, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    H5Tset_cset(type, H5T_CSET_UTF8);
    bool written = attribute_write(object, name, type, text);
    H5Tclose(type);
    return written;
}

bool attribute_write_integer(hid_t object, const char *name, int64_t value)
{
    return attribute_write(object, name, H5T_NATIVE_INT64, &value);
}

/* The attribute, if it holds exactly one element. */
static hid_t open_single(hid_t object, const char *name)
{
    if (H5Aexists(object, name) <= 0)
        return H5I_INVALID_HID;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool single = H5Sget_simple_extent_npoints(space) == 1;
    H5Sclose(space);
    if (single)
        return attribute;
    H5Aclose(attribute);
    return H5I_INVALID_HID;
}

static bool read_string(hid_t attribute, hid_t type, char *text, size_t size)
{
    if (H5Tis_variable_str(type) <= 0)
        return H5Tset_size(type, size) >= 0 && H5Tset_strpad(type, H5T_STR_NULLTERM) >= 0 &&
               H5Aread(attribute, type, text) >= 0;
    char *variable = NULL;
    if (H5Aread(attribute, type, &variable) < 0)
        return false;
    snprintf(text, size, "%s", variable ? variable : "");
    H5free_memory(variable);
    return true;
}

bool attribute_read_text(hid_t object, const char *name, char *text, size_t size)
{
    hid_t attribute = open_single(object, name);
    if (attribute < 0)
        return false;
    hid_t stored = H5Aget_type(attribute), type = H5Tcopy(stored);
    bool read = H5Tget_class(type) == H5T_STRING && read_string(attribute, type, text, size);
    H5Tclose(type);
    H5Tclose(stored);
    H5Aclose(attribute);
    return read;
}

size_t attribute_size(hid_t object, const char *name)
{
    hid_t attribute = open_single(object, name);
    if (attribute < 0)
        return 0;
    size_t size = H5Aget_storage_size(attribute);
    H5Aclose(attribute);
    return size;
}

bool attribute_read_integer(hid_t object, const char *name, int64_t *value)
{
    hid_t attribute = open_single(object, name);
    if (attribute < 0)
        return false;
    bool read = H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    H5Aclose(attribute);
    return read;
}
