/* Walks an HDF5 file and lists its variables. */
#include "store/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/container.h"
#include "store/conventions.h"
#include "store/datatype.h"
#include "store/row_buffer.h"

enum { LZF_FILTER = 32000, MOST_ROW_BYTES = 16 << 20, METADATA_BYTES = 1 << 20 };

bool catalog_is_hdf5(const char *path)
{
#if H5_VERSION_GE(1, 12, 0)
    return H5Fis_accessible(path, H5P_DEFAULT) > 0;
#else
    return H5Fis_hdf5(path) > 0;
#endif
}

static status add_variable(catalog *c, row_buffer *s, variable **added)
{
    TRY(RESERVE(c->variables, c->capacity, c->count + 1));
    *added = &c->variables[c->count++];
    **added = (variable){.path = s->path, .rows = s->rows, .buffer = s};
    return STATUS_OK;
}

static status add_plain(catalog *c, row_buffer *s, hid_t dataset, hid_t stored)
{
    variable *v = NULL;
    TRY(add_variable(c, s, &v));
    TRY(datatype_describe(&c->memory, stored, v, &s->type));
    if (v->obstacle)
        return STATUS_OK;
    s->record_size = v->size * v->width;
    v->width *= s->records;
    if (v->type == ELEMENT_CHARS && v->size == 1 && v->width) { /* netCDF's and Fortran's text */
        v->size = v->width;
        v->width = 1;
    }
    conventions_apply(dataset, v);
    return STATUS_OK;
}

static status insert_member(catalog *c, row_buffer *s, hid_t stored, const char *name)
{
    variable *v = NULL;
    TRY(add_variable(c, s, &v));
    TRY(pool_format(&c->memory, &v->path, "%s/%s", s->path, name));
    v->member = v->path + strlen(s->path) + 1;
    hid_t member = H5I_INVALID_HID;
    TRY(datatype_describe(&c->memory, stored, v, &member));
    if (v->obstacle)
        return STATUS_OK;
    v->offset = s->record_size;
    s->record_size += H5Tget_size(member);
    if (H5Tset_size(s->type, s->record_size) < 0 || H5Tinsert(s->type, name, v->offset, member) < 0)
        v->obstacle = "is damaged";
    if (s->records != 1)
        v->obstacle = "belongs to a compound dataset of more than one dimension";
    H5Tclose(member);
    return STATUS_OK;
}

/* In memory, a record has the members that can be read, packed. */
static status add_members(catalog *c, row_buffer *s, hid_t compound)
{
    s->type = H5Tcreate(H5T_COMPOUND, 1);
    status result = STATUS_OK;
    for (int i = 0; !result && i < H5Tget_nmembers(compound); i++) {
        char *name = H5Tget_member_name(compound, (unsigned)i);
        hid_t stored = H5Tget_member_type(compound, (unsigned)i);
        result = insert_member(c, s, stored, name ? name : "");
        H5Tclose(stored);
        H5free_memory(name);
    }
    return result;
}

static void measure(row_buffer *s, hid_t dataset, hid_t creation)
{
    hid_t space = H5Dget_space(dataset);
    s->rank = H5Sget_simple_extent_dims(space, s->extent, NULL);
    H5Sclose(space);
    s->records = s->chunk_rows = 1;
    if (s->rank <= 0)
        return;
    s->rows = s->extent[row_buffer_row_axis(s)];
    for (int axis = 0; axis < s->rank; axis++)
        if (axis != row_buffer_row_axis(s))
            s->records = size_min(s->records * size_min(s->extent[axis], MOST_ROW_VALUES + 1),
                                  MOST_ROW_VALUES + 1);
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_layout(creation) == H5D_CHUNKED &&
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == s->rank)
        s->chunk_rows = size_max(chunk[row_buffer_row_axis(s)], 1);
}

static status find_missing_filter(catalog *c, hid_t creation, const char **obstacle)
{
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return pool_format(&c->memory, obstacle,
                               "needs the HDF5 filter %s (number %d), which is not installed: "
                               "write it with gzip instead (compression=\"gzip\" in h5py), or set "
                               "HDF5_PLUGIN_PATH to the folder of the filter's plug-in",
                               filter == LZF_FILTER ? "LZF" : name, (int)filter);
    }
    return STATUS_OK;
}

/* What keeps all of a dataset's variables from being read. */
static status find_obstacle(catalog *c, const row_buffer *s, hid_t dataset, hid_t creation,
                            const char **obstacle)
{
    if (s->rank <= 0)
        *obstacle = "is a single value, not a row of values for each sample";
    else if (!s->rows || !s->records)
        *obstacle = "is empty";
    else if (H5Pget_layout(creation) != H5D_VIRTUAL && H5Dget_storage_size(dataset) == 0)
        *obstacle = "was created but never written";
    else
        return find_missing_filter(c, creation, obstacle);
    return STATUS_OK;
}

static status describe_shape(catalog *c, const row_buffer *s, variable *v)
{
    char extent[H5S_MAX_RANK * 24] = "";
    for (int axis = 0, used = 0; axis < s->rank; axis++)
        used += snprintf(extent + used, sizeof extent - (size_t)used, "%s%llu", axis ? " x " : "",
                         (unsigned long long)s->extent[axis]);
    return pool_format(&c->memory, &v->shape, "%s %s%s%s", extent,
                       v->is_boolean ? "boolean" : element_name(v->type),
                       s->transposed && s->rank > 1 ? ", transposed" : "",
                       v->packing.applies && v->packing.scale != 1 ? ", packed" : "");
}

static status finish_variable(catalog *c, variable *v, const char *obstacle)
{
    row_buffer *s = v->buffer;
    s->has_strings |= v->type == ELEMENT_STRING;
    if (obstacle)
        v->obstacle = obstacle;
    else if (v->width > MOST_ROW_VALUES || s->records > MOST_ROW_VALUES ||
             s->records * s->record_size > MOST_ROW_BYTES)
        v->obstacle = "is past the limit of 1048576 values or 16 MB in a row; if its last axis "
                      "counts the samples, add --transpose";
    else if (element_is_text(v->type) && v->width > 1)
        v->obstacle = "has several strings in a row: store each column as a dataset of its own";
    return describe_shape(c, s, v);
}

static status add_variables(catalog *c, row_buffer *s, hid_t dataset, hid_t creation, hid_t stored)
{
    s->transposed = c->transpose || conventions_transpose(dataset);
    measure(s, dataset, creation);
    const char *obstacle = NULL;
    TRY(find_obstacle(c, s, dataset, creation, &obstacle));
    size_t first = c->count;
    bool is_compound = H5Tget_class(stored) == H5T_COMPOUND;
    TRY(is_compound ? add_members(c, s, stored) : add_plain(c, s, dataset, stored));
    for (size_t i = first; i < c->count; i++)
        TRY(finish_variable(c, &c->variables[i], obstacle));
    return STATUS_OK;
}

static status add_dataset(catalog *c, hid_t dataset, const char *path)
{
    row_buffer *s = NULL;
    TRY(ALLOCATE(&c->memory, s, 1));
    TRY(pool_format(&c->memory, &s->path, "%s", path));
    hid_t creation = H5Dget_create_plist(dataset), stored = H5Dget_type(dataset);
    status result = add_variables(c, s, dataset, creation, stored);
    H5Tclose(stored);
    H5Pclose(creation);
    return result;
}

/* A failure's status is positive, which ends the walk and becomes its result. */
static herr_t visit(hid_t root, const char *path, const H5L_info_t *link, void *context)
{
    catalog *c = context;
    hid_t object = H5Oopen(root, path, H5P_DEFAULT);
    if (object < 0)
        return link->type == H5L_TYPE_HARD ? -1 : 0; /* other links may dangle */
    status s = STATUS_OK;
    if (H5Iget_type(object) == H5I_GROUP)
        s = conventions_check_group(object, c->path, path);
    else if (H5Iget_type(object) == H5I_DATASET && !conventions_hide(object, path))
        s = add_dataset(c, object, path);
    H5Oclose(object);
    return (herr_t)s;
}

/* Left to itself, the cache grows to hundreds of megabytes on a file of many datasets. */
static void limit_metadata_cache(hid_t file)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Fget_mdc_config(file, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_BYTES;
    H5Fset_mdc_config(file, &cache);
}

status catalog_open(catalog *c, const char *path, bool transpose)
{
    c->path = path;
    c->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (c->file < 0)
        return REFUSE("cannot open %s: the HDF5 file is cut short, damaged or still being written",
                      path);
    limit_metadata_cache(c->file);
    TRY(container_read_stamp(c->file, path, &c->stamp));
    if (stamp_is(&c->stamp, &model_format) || stamp_is(&c->stamp, &checkpoint_format))
        return REFUSE("%s is not data: its format is %s", path, c->stamp.format);
    if (c->stamp.format[0])
        TRY(stamp_check(&c->stamp, NULL, path));
    c->transpose = transpose && !c->stamp.format[0];
    herr_t result = H5Lvisit(c->file, H5_INDEX_NAME, H5_ITER_INC, visit, c);
    return result < 0 ? REFUSE("%s is damaged: its contents cannot be listed", path)
                      : (status)result;
}

void catalog_close(catalog *c)
{
    for (size_t i = 0; i < c->count; i++) {
        row_buffer_close(c->variables[i].buffer);
        names_free(&c->variables[i].labels);
    }
    if (c->file > 0)
        H5Fclose(c->file);
    free(c->variables);
    pool_free(&c->memory);
    *c = (catalog){0};
}
