/* Opens a netCDF file, lists its variables and reads boxes of them. */
#include "formats/netcdf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netcdf_filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/catalog.h"

enum { MOST_DEPTH = 64, CACHE_SLOTS = 13 };

local_name netcdf_local_name(int descriptor)
{
    local_name name;
    snprintf(name.text, sizeof name.text, "/dev/fd/%d", descriptor);
    return name;
}

static status check(const netcdf_file *f, int error)
{
    return error ? REFUSE("cannot read %s as netCDF: %s", f->path, nc_strerror(error)) : STATUS_OK;
}

static status read_dimensions(netcdf_file *f, netcdf_variable *v)
{
    int rank = 0, ids[NC_MAX_VAR_DIMS];
    if (nc_inq_varndims(v->group, v->id, &rank) || rank > MOST_AXES ||
        nc_inq_var(v->group, v->id, NULL, &v->stored_type, NULL, ids, NULL)) {
        v->obstacle = "is damaged, or has more than 32 dimensions";
        return STATUS_OK;
    }
    TRY(ALLOCATE(&f->memory, v->dimensions, (size_t)rank + 1));
    for (; v->rank < (size_t)rank; v->rank++) {
        char name[NC_MAX_NAME + 1];
        TRY(check(f, nc_inq_dim(v->group, ids[v->rank], name, &v->dimensions[v->rank].length)));
        TRY(pool_format(&f->memory, &v->dimensions[v->rank].name, "%s", name));
    }
    return STATUS_OK;
}

static status add_variable(netcdf_file *f, int group, int id, const char *prefix)
{
    char name[NC_MAX_NAME + 1];
    TRY(check(f, nc_inq_varname(group, id, name)));
    TRY(RESERVE(f->variables, f->capacity, f->count + 1));
    netcdf_variable *v = &f->variables[f->count++];
    *v = (netcdf_variable){.file = f, .group = group, .id = id};
    TRY(pool_format(&f->memory, &v->path, "%s%s", prefix, name));
    v->name = v->path + strlen(prefix);
    return read_dimensions(f, v);
}

static status list_group(netcdf_file *f, int group, const char *prefix, size_t depth)
{
    int count = 0, *groups = NULL;
    if (depth == MOST_DEPTH)
        return REFUSE("%s has groups more than %d deep", f->path, MOST_DEPTH);
    TRY(check(f, nc_inq_nvars(group, &count)));
    for (int id = 0; id < count; id++)
        TRY(add_variable(f, group, id, prefix));
    TRY(check(f, nc_inq_grps(group, &count, NULL)));
    TRY(ALLOCATE(&f->memory, groups, (size_t)count + 1));
    TRY(check(f, nc_inq_grps(group, NULL, groups)));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        const char *inner = NULL;
        TRY(check(f, nc_inq_grpname(groups[i], name)));
        TRY(pool_format(&f->memory, &inner, "%s%s/", prefix, name));
        TRY(list_group(f, groups[i], inner, depth + 1));
    }
    return STATUS_OK;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const netcdf_variable *)a)->path, ((const netcdf_variable *)b)->path);
}

/* Sets a trait of each variable that an attribute of `v` names. */
static void mark_named(const netcdf_variable *v, const char *attribute, bool are_coordinates,
                       const char *unsuited)
{
    const netcdf_file *f = v->file;
    const char *at = netcdf_text(v, attribute);
    for (size_t length = 0; at && *(at += length + strspn(at + length, " :"));) {
        length = strcspn(at, " :");
        for (netcdf_variable *named = f->variables; named < f->variables + f->count; named++)
            if (strlen(named->name) == length && memcmp(named->name, at, length) == 0) {
                named->is_coordinate |= are_coordinates;
                named->unsuited = unsuited ? unsuited : named->unsuited;
            }
    }
}

status netcdf_open(netcdf_file *f, const char *path)
{
    f->path = path;
    if ((f->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return REFUSE("cannot open %s: %s", path, strerror(errno));
    if (!(f->is_hdf5 = catalog_is_hdf5(path)))
        TRY(netcdf_check_length(f->descriptor, path));
    int id = 0;
    TRY(check(f, nc_open(netcdf_local_name(f->descriptor).text, NC_NOWRITE, &id)));
    f->id = id;
    TRY(list_group(f, id, "", 0));
    if (!f->count)
        return REFUSE("%s is a netCDF file with no variables", path);
    qsort(f->variables, f->count, sizeof *f->variables, compare_paths);
    for (netcdf_variable *v = f->variables; v < f->variables + f->count; v++) {
        if (!v->obstacle)
            TRY(netcdf_interpret(v));
        mark_named(v, "coordinates", true, NULL);
        mark_named(v, "bounds", false, "the bounds of a coordinate");
        mark_named(v, "climatology", false, "the bounds of a coordinate");
    }
    return STATUS_OK;
}

void netcdf_close(netcdf_file *f)
{
    for (size_t i = 0; i < f->count; i++) {
        array_close(&f->variables[i].array);
        names_free(&f->variables[i].labels);
    }
    if (f->id)
        nc_close(f->id);
    if (f->descriptor > 0)
        close(f->descriptor);
    absence_close_sources(f->sources);
    catalog_close_beside(f->storage);
    array_room_free(&f->room);
    free(f->variables);
    pool_free(&f->memory);
    *f = (netcdf_file){0};
}

size_t netcdf_axis(const netcdf_variable *v, const char *name)
{
    for (size_t axis = 0; axis < v->rank; axis++)
        if (strcmp(v->dimensions[axis].name, name) == 0)
            return axis;
    return NAME_ABSENT;
}

/* The one in the nearest group that holds `v`. */
const netcdf_variable *netcdf_coordinates(const netcdf_variable *v, dimension d)
{
    const netcdf_file *f = v->file;
    const netcdf_variable *found = NULL;
    for (const netcdf_variable *c = f->variables; c < f->variables + f->count; c++)
        if (c->rank == 1 && !c->obstacle && strcmp(c->name, d.name) == 0 &&
            netcdf_axis(c, d.name) == 0 && c->dimensions[0].length == d.length &&
            strncmp(c->path, v->path, (size_t)(c->name - c->path)) == 0 &&
            (!found || strlen(c->path) > strlen(found->path)))
            found = c;
    return found;
}

static status read_box(array_reader *a, const box *stored, void *to)
{
    const netcdf_variable *v = (const netcdf_variable *)a;
    box with_text = *stored;
    if (v->rank < MOST_AXES) /* an axis that only a text has */
        with_text.count[v->rank] = v->size;
    int error = nc_get_vara(v->group, v->id, with_text.start, with_text.count, to);
    if (!error)
        return STATUS_OK;
    return REFUSE("cannot read '%s' in %s: %s; %s", v->path, v->file->path, nc_strerror(error),
                  error == NC_ENOFILTER ? "set HDF5_PLUGIN_PATH to the folder of its filter"
                                        : "the file is damaged, so copy or write it again");
}

static void release_strings(array_reader *a, void *elements, size_t count)
{
    (void)a;
    nc_free_string(count, elements);
}

void netcdf_shape_array(netcdf_variable *v)
{
    array_reader *a = &v->array;
    size_t chunk[MOST_AXES] = {0}, filters = 0;
    int storage = NC_CONTIGUOUS;
    if (v->file->is_hdf5 && !v->obstacle) {
        nc_inq_var_chunking(v->group, v->id, &storage, chunk);
        nc_inq_var_filter_ids(v->group, v->id, &filters, NULL);
    }
    a->is_chunked = storage == NC_CHUNKED;
    a->is_compressed = filters > 0;
    a->element_size = v->size;
    a->read = read_box;
    a->release = v->type == ELEMENT_STRING ? release_strings : NULL;
    a->whole.rank = v->rank;
    for (size_t axis = 0; axis < v->rank; axis++) {
        a->whole.count[axis] = v->dimensions[a->order[axis]].length;
        a->chunk[axis] = chunk[a->order[axis]];
    }
}

/* In HDF5, a variable gives up its name to a dimension whose coordinates it does not hold. */
static status name_dataset(const netcdf_variable *v, const char **dataset)
{
    bool is_renamed = !nc_inq_dimid(v->group, v->name, &(int){0}) && netcdf_axis(v, v->name) != 0;
    return pool_format(&v->file->memory, dataset, "%.*s%s%s", (int)(v->name - v->path), v->path,
                       is_renamed ? "_nc4_non_coord_" : "", v->name);
}

status netcdf_use(netcdf_variable *v, const names *missing)
{
    if (v->array.in_use)
        return STATUS_OK;
    netcdf_file *f = v->file;
    absence_request request = {f->path, NULL, &v->packing, missing};
    TRY(name_dataset(v, &request.dataset));
    if (f->is_hdf5 && !f->storage && !(f->storage = catalog_open_beside(f->path)))
        return REFUSE("cannot open %s again", f->path);
    if (f->storage)
        TRY(absence_check(f->storage, &request, &f->sources));
    if (v->array.is_chunked)
        nc_set_var_chunk_cache(v->group, v->id, array_cache_size(&v->array), CACHE_SLOTS, 1);
    array_use(&v->array, &f->room, f->storage, request.dataset);
    return STATUS_OK;
}
