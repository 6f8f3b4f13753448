/* Opens an HDF5 file, and describes its datasets as variables. */
#include "store/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/absence.h"
#include "store/container.h"
#include "store/conventions.h"
#include "store/datatype.h"
#include "store/row_buffer.h"
#include "store/walk.h"

enum { LZF_FILTER = 32000, METADATA_BYTES = 1 << 20 };

bool catalog_is_hdf5(const char *path)
{
#if H5_VERSION_GE(1, 12, 0)
    return H5Fis_accessible(path, H5P_DEFAULT) > 0;
#else
    return H5Fis_hdf5(path) > 0;
#endif
}

bool catalog_is_netcdf(const char *path)
{
    hid_t file = container_open_with(path, H5P_DEFAULT);
    if (file < 0)
        return false;
    bool is_netcdf = conventions_is_netcdf(file);
    H5Fclose(file);
    return is_netcdf;
}

/* The file gets a driver of its own, so that netCDF-C and ffnn need not agree on how it is open. */
int64_t catalog_open_beside(const char *path)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access);
    hid_t file = container_open_with(path, access);
    H5Pclose(access);
    return file > 0 ? file : 0;
}

void catalog_close_beside(int64_t file)
{
    if (file)
        H5Fclose(file);
}

/* The dataset's elements in a row, or just past the limit. */
static size_t records_in_row(const row_buffer *buffer)
{
    return size_min(array_row_elements(&buffer->array), MOST_ROW_VALUES + 1);
}

static status add_variable(catalog *c, row_buffer *buffer, variable **added)
{
    TRY(RESERVE(c->variables, c->capacity, c->count + 1));
    *added = &c->variables[c->count++];
    **added =
        (variable){.path = buffer->path, .rows = buffer->array.whole.count[0], .buffer = buffer};
    return STATUS_OK;
}

static status add_plain(catalog *c, row_buffer *buffer, hid_t dataset, hid_t stored)
{
    variable *v = NULL;
    TRY(add_variable(c, buffer, &v));
    TRY(datatype_describe(&c->memory, stored, v, &buffer->type));
    if (v->obstacle)
        return STATUS_OK;
    buffer->array.element_size = v->size * v->width;
    v->width *= records_in_row(buffer);
    if (v->type == ELEMENT_CHARS && v->size == 1 && v->width) { /* netCDF's and Fortran's text */
        v->size = v->width;
        v->width = 1;
    }
    conventions_apply(dataset, c->options, v);
    return STATUS_OK;
}

static status insert_member(catalog *c, row_buffer *buffer, hid_t stored, const char *name)
{
    variable *v = NULL;
    TRY(add_variable(c, buffer, &v));
    TRY(pool_format(&c->memory, &v->path, "%s/%s", buffer->path, name));
    v->member = v->path + strlen(buffer->path) + 1;
    hid_t member = H5I_INVALID_HID;
    TRY(datatype_describe(&c->memory, stored, v, &member));
    if (v->obstacle)
        return STATUS_OK;
    v->offset = buffer->array.element_size;
    buffer->array.element_size += H5Tget_size(member);
    if (H5Tset_size(buffer->type, buffer->array.element_size) < 0 ||
        H5Tinsert(buffer->type, name, v->offset, member) < 0)
        v->obstacle = "is damaged";
    if (records_in_row(buffer) != 1)
        v->obstacle = "belongs to a compound dataset of more than one dimension";
    H5Tclose(member);
    return STATUS_OK;
}

/* In memory, a record has the members that can be read, packed. */
static status add_members(catalog *c, row_buffer *buffer, hid_t compound)
{
    buffer->type = H5Tcreate(H5T_COMPOUND, 1);
    status result = STATUS_OK;
    for (int i = 0; !result && i < H5Tget_nmembers(compound); i++) {
        char *name = H5Tget_member_name(compound, (unsigned)i);
        hid_t stored = H5Tget_member_type(compound, (unsigned)i);
        result = insert_member(c, buffer, stored, name ? name : "");
        H5Tclose(stored);
        H5free_memory(name);
    }
    return result;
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
static status find_obstacle(catalog *c, const row_buffer *buffer, hid_t dataset, hid_t creation,
                            const char **obstacle)
{
    if (!buffer->array.whole.rank)
        *obstacle = "is a single value, not a row of values for each sample";
    else if (!box_elements(&buffer->array.whole))
        *obstacle = "is empty";
    else if (H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Dget_storage_size(dataset) == 0)
        *obstacle = "was created but never written";
    else
        return find_missing_filter(c, creation, obstacle);
    return STATUS_OK;
}

static status describe_shape(catalog *c, const row_buffer *buffer, variable *v)
{
    char extent[MOST_AXES * 24] = "";
    box stored = box_reorder(&buffer->array.whole, buffer->array.order);
    for (size_t axis = 0, used = 0; axis < stored.rank; axis++)
        used += (size_t)snprintf(extent + used, sizeof extent - used, "%s%zu", axis ? " x " : "",
                                 stored.count[axis]);
    return pool_format(&c->memory, &v->shape, "%s %s%s%s", extent,
                       v->is_boolean ? "boolean" : element_name(v->type),
                       buffer->is_transposed && stored.rank > 1 ? ", transposed" : "",
                       v->packing.applies && v->packing.scale != 1 ? ", packed" : "");
}

static status finish_variable(catalog *c, variable *v, const char *obstacle)
{
    row_buffer *buffer = v->buffer;
    if (v->type == ELEMENT_STRING)
        row_buffer_hold_strings(buffer);
    if (obstacle)
        v->obstacle = obstacle;
    else if (v->width > MOST_ROW_VALUES || records_in_row(buffer) > MOST_ROW_VALUES ||
             records_in_row(buffer) * buffer->array.element_size > MOST_ROW_BYTES)
        v->obstacle = "is past the limit of 1048576 values or 16 MB in a row; if its last axis "
                      "counts the samples, add --transpose";
    else if (element_is_text(v->type) && v->width > 1)
        v->obstacle = "has several strings in a row: store each column as a dataset of its own";
    return describe_shape(c, buffer, v);
}

static status add_variables(catalog *c, row_buffer *buffer, hid_t dataset, hid_t creation,
                            hid_t stored)
{
    bool is_matlab = conventions_is_matlab(dataset);
    buffer->is_transposed =
        is_matlab != c->options.transpose || (is_matlab && c->options.as_version_1);
    row_buffer_measure(buffer, dataset, creation);
    const char *obstacle = NULL;
    TRY(find_obstacle(c, buffer, dataset, creation, &obstacle));
    size_t first = c->count;
    bool is_compound = H5Tget_class(stored) == H5T_COMPOUND;
    TRY(is_compound ? add_members(c, buffer, stored) : add_plain(c, buffer, dataset, stored));
    for (size_t i = first; i < c->count; i++)
        TRY(finish_variable(c, &c->variables[i], obstacle));
    return STATUS_OK;
}

static status add_dataset(catalog *c, hid_t dataset, const char *path)
{
    row_buffer *buffer = NULL;
    TRY(ALLOCATE(&c->memory, buffer, 1));
    buffer->catalog = c;
    TRY(pool_format(&c->memory, &buffer->path, "%s", path));
    hid_t creation = H5Dget_create_plist(dataset), stored = H5Dget_type(dataset);
    c->draws_on_other_files |=
        H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    status result = add_variables(c, buffer, dataset, creation, stored);
    H5Tclose(stored);
    H5Pclose(creation);
    return result;
}

/* A dataset under a name that it has had before gives the same variables again, in order. */
static status add_found(catalog *c, const found_object *o)
{
    size_t first = c->count;
    if (o->obstacle) {
        TRY(RESERVE(c->variables, c->capacity, c->count + 1));
        c->variables[c->count++] = (variable){.path = o->path,
                                              .obstacle = o->obstacle,
                                              .rows = ROWS_UNKNOWN,
                                              .width = 1,
                                              .original = first};
        return STATUS_OK;
    }
    TRY(add_dataset(c, o->dataset, o->path));
    for (size_t i = first; i < c->count; i++) {
        variable *v = &c->variables[i];
        v->original = o->first_variable + i - first;
        v->has_aliases = c->variables[v->original].has_aliases = v->original != i;
    }
    return STATUS_OK;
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

/* HDF5 reads no less than its sieve at a time, and an array's window is all the buffer needed. */
static status open_file(catalog *c)
{
    enum { SIEVE_BYTES = 4096 };
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_sieve_buf_size(access, SIEVE_BYTES);
    c->file = container_open_with(c->path, access);
    status s = c->file >= 0
                   ? STATUS_OK
                   : REFUSE("cannot open %s: the HDF5 file %s", c->path,
                            walk_explain_failure("is cut short, damaged or still being written"));
    H5Pclose(access);
    return s;
}

status catalog_open(catalog *c, const char *path, catalog_options options)
{
    c->path = path;
    c->options = options;
    TRY(open_file(c));
    limit_metadata_cache(c->file);
    TRY(container_read_stamp(c->file, path, &c->stamp));
    if (stamp_is(&c->stamp, &model_format) || stamp_is(&c->stamp, &checkpoint_format))
        return REFUSE("%s is not data: its format is %s", path, c->stamp.format);
    if (c->stamp.format[0])
        TRY(stamp_check(&c->stamp, NULL, path));
    c->options.transpose &= !c->stamp.format[0];
    return walk_file(c, add_found);
}

status catalog_check(catalog *c, const variable *v, const names *missing)
{
    if (v->buffer->is_checked)
        return STATUS_OK;
    absence_request request = {c->path, v->buffer->path, &v->packing, missing};
    TRY(absence_check(c->file, &request, &c->sources));
    v->buffer->is_checked = true;
    return STATUS_OK;
}

void catalog_close(catalog *c)
{
    for (size_t i = 0; i < c->count; i++) {
        if (c->variables[i].buffer)
            row_buffer_close(c->variables[i].buffer);
        names_free(&c->variables[i].labels);
    }
    absence_close_sources(c->sources);
    if (c->file > 0)
        H5Fclose(c->file);
    free(c->variables);
    array_room_free(&c->room);
    pool_free(&c->memory);
    *c = (catalog){0};
}
