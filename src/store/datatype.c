/* Maps HDF5's datatypes to element types, so that HDF5 converts as little as it can. */
#include "store/datatype.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"

enum { HALF_EXPONENT_BIAS = 15, LONGEST_CHARS = 1 << 20 };

hid_t datatype_of_element(element_type type)
{
    const hid_t native[] = {H5T_NATIVE_INT8,   H5T_NATIVE_UINT8,  H5T_NATIVE_INT16,
                            H5T_NATIVE_UINT16, H5T_NATIVE_INT32,  H5T_NATIVE_UINT32,
                            H5T_NATIVE_INT64,  H5T_NATIVE_UINT64, H5I_INVALID_HID,
                            H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
    if (!element_is_text(type))
        return H5Tcopy(native[type]);
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
}

static element_type integer_type(size_t size, bool is_signed)
{
    element_type type = ELEMENT_INT8;
    for (size_t bytes = 1; bytes < size && type < ELEMENT_INT64; bytes *= 2)
        type += 2;
    return type + !is_signed;
}

static hid_t describe_float(hid_t stored, variable *v)
{
    size_t size = H5Tget_size(stored);
    if (size == 2 && H5Tget_ebias(stored) == HALF_EXPONENT_BIAS) {
        v->type = ELEMENT_FLOAT16;
        hid_t half = H5Tcopy(stored);
        H5Tset_order(half, H5Tget_order(H5T_NATIVE_FLOAT));
        return half;
    }
    v->type = size <= sizeof(float) ? ELEMENT_FLOAT32 : ELEMENT_FLOAT64;
    return datatype_of_element(v->type);
}

/* HDF5 converts neither between character sets nor between fixed and variable lengths. */
static hid_t describe_text(hid_t stored, variable *v)
{
    v->type = H5Tis_variable_str(stored) > 0 ? ELEMENT_STRING : ELEMENT_CHARS;
    if (H5Tget_size(stored) > LONGEST_CHARS)
        return H5I_INVALID_HID;
    hid_t text = H5Tcopy(stored);
    if (H5Tget_strpad(stored) == H5T_STR_SPACEPAD)
        H5Tset_strpad(text, H5T_STR_NULLPAD);
    return text;
}

static status add_label(hid_t enumeration, unsigned index, variable *v, double *code)
{
    hid_t base = H5Tget_super(enumeration);
    H5Tget_member_value(enumeration, index, code);
    H5Tconvert(base, H5T_NATIVE_DOUBLE, 1, code, NULL, H5P_DEFAULT);
    H5Tclose(base);
    char *label = H5Tget_member_name(enumeration, index);
    status s = names_add(&v->labels, label ? label : "");
    H5free_memory(label);
    return s;
}

static bool has_label(const variable *v, const char *label, double code)
{
    for (size_t i = 0; i < v->labels.count; i++)
        if (strcasecmp(v->labels.items[i], label) == 0 && v->codes[i] == code)
            return true;
    return false;
}

static status describe_enumeration(pool *p, hid_t stored, variable *v, hid_t *in_memory)
{
    int count = H5Tget_nmembers(stored);
    if (count <= 0 || H5Tget_size(stored) > sizeof(double))
        return STATUS_OK;
    double *codes = NULL;
    TRY(ALLOCATE(p, codes, (size_t)count));
    v->codes = codes;
    for (int i = 0; i < count; i++)
        TRY(add_label(stored, (unsigned)i, v, &codes[i]));
    v->is_boolean = count == 2 && has_label(v, "false", 0) && has_label(v, "true", 1);
    v->type = integer_type(H5Tget_size(stored), H5Tget_sign(stored) != H5T_SGN_NONE);
    *in_memory = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    return STATUS_OK;
}

static status describe_value(pool *p, hid_t stored, variable *v, hid_t *in_memory)
{
    switch (H5Tget_class(stored)) {
    case H5T_INTEGER:
        v->type = integer_type(H5Tget_size(stored), H5Tget_sign(stored) != H5T_SGN_NONE);
        *in_memory = datatype_of_element(v->type);
        break;
    case H5T_BITFIELD: /* PyTables' booleans */
        v->type = ELEMENT_UINT8;
        v->is_boolean = true;
        *in_memory = H5Tget_size(stored) == 1 ? H5Tcopy(H5T_NATIVE_B8) : H5I_INVALID_HID;
        break;
    case H5T_FLOAT:
        *in_memory = describe_float(stored, v);
        break;
    case H5T_STRING:
        *in_memory = describe_text(stored, v);
        break;
    case H5T_ENUM:
        TRY(describe_enumeration(p, stored, v, in_memory));
        break;
    default:
        break;
    }
    v->size = *in_memory >= 0 ? H5Tget_size(*in_memory) : 0;
    return STATUS_OK;
}

static status describe_array(pool *p, hid_t stored, variable *v, hid_t *in_memory)
{
    hsize_t extent[H5S_MAX_RANK];
    int rank = H5Tget_array_dims2(stored, extent);
    for (int axis = 0; axis < rank; axis++)
        v->width = size_min(v->width * extent[axis], MOST_ROW_VALUES + 1);
    hid_t base = H5Tget_super(stored), value = H5I_INVALID_HID;
    status s = describe_value(p, base, v, &value);
    H5Tclose(base);
    if (value >= 0) {
        *in_memory = H5Tarray_create2(value, (unsigned)rank, extent);
        H5Tclose(value);
    }
    return s;
}

status datatype_describe(pool *p, hid_t stored, variable *v, hid_t *in_memory)
{
    *in_memory = H5I_INVALID_HID;
    v->width = 1;
    bool is_array = H5Tget_class(stored) == H5T_ARRAY;
    TRY(is_array ? describe_array(p, stored, v, in_memory)
                 : describe_value(p, stored, v, in_memory));
    if (*in_memory < 0)
        v->obstacle = "holds neither plain numbers nor text; leave it out with --ignore";
    return STATUS_OK;
}
