/* Checks chunks, external storage and the sources of virtual datasets. */
#include "store/absence.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <libgen.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "store/box.h"
#include "store/container.h"
#include "store/file.h"
#include "store/walk.h"

enum { MOST_VIRTUAL_DEPTH = 8, SPARE_DESCRIPTORS = 16, LONGEST_GAP = 16 };

struct open_sources {
    names paths;
    hid_t *files; /* one for each path */
    size_t capacity;
};

/* A dataset under examination. Each check leaves a message that is to follow its name. */
typedef struct {
    const absence_request *request;
    open_sources **sources;
    size_t depth; /* of virtual datasets above it */
    hid_t dataset, creation, space;
} subject;

static status check_dataset(subject s);

static bool fill_is_missing(const subject *s)
{
    double fill = 0, mark = 0;
    H5D_fill_time_t when = H5D_FILL_TIME_NEVER;
    if (H5Pget_fill_time(s->creation, &when) < 0 || when == H5D_FILL_TIME_NEVER ||
        H5Pget_fill_value(s->creation, H5T_NATIVE_DOUBLE, &fill) < 0)
        return false;
    const packing *p = s->request->packing;
    const names *marks = s->request->missing;
    bool is_missing = isnan(fill) || (p->applies && (fill < p->low || fill > p->high));
    for (size_t i = 0; i < p->fill_count; i++)
        is_missing |= fill == p->fills[i];
    for (size_t i = 0; !packing_scales(p) && i < marks->count; i++)
        is_missing |= number_parse(marks->items[i], &mark) && (fill == mark || fill == (float)mark);
    return is_missing;
}

/* Text that was never written is empty, and so missing. */
static bool absent_reads_as_missing(const subject *s)
{
    hid_t type = H5Dget_type(s->dataset);
    bool is_text = H5Tget_class(type) == H5T_STRING;
    H5Tclose(type);
    return is_text || fill_is_missing(s);
}

static status check_chunks(const subject *s)
{
    hsize_t extent[MOST_AXES], chunk[MOST_AXES], written = 0, needed = 1;
    int rank = H5Sget_simple_extent_dims(s->space, extent, NULL);
    if (H5Pget_chunk(s->creation, MOST_AXES, chunk) != rank ||
        H5Dget_num_chunks(s->dataset, s->space, &written) < 0)
        return REFUSE("is damaged: its chunks cannot be listed");
    for (int axis = 0; axis < rank; axis++)
        needed *= divide_up(extent[axis], size_max(chunk[axis], 1));
    if (written >= needed)
        return STATUS_OK;
    return REFUSE("has parts that were never written (%llu of its %llu chunks); finish writing it, "
                  "or cut it to the rows that it has",
                  (unsigned long long)(needed - written), (unsigned long long)needed);
}

/* Where HDF5 looks for a file of external storage. */
static void locate_external(const subject *s, const char *name, char path[2 * PATH_MAX])
{
    char prefix[PATH_MAX] = "";
    hid_t access = H5Dget_access_plist(s->dataset);
    H5Pget_efile_prefix(access, prefix, sizeof prefix);
    H5Pclose(access);
    const char *variable = getenv("HDF5_EXTFILE_PREFIX");
    const char *folder = *name == '/' ? "" : *prefix || !variable ? prefix : variable;
    snprintf(path, (size_t)2 * PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", name);
}

static status check_external(const subject *s)
{
    hid_t type = H5Dget_type(s->dataset);
    hsize_t left = (hsize_t)H5Sget_simple_extent_npoints(s->space) * H5Tget_size(type);
    H5Tclose(type);
    for (int i = 0; left && i < H5Pget_external_count(s->creation); i++) {
        char name[PATH_MAX] = "", path[2 * PATH_MAX];
        off_t offset = 0;
        hsize_t size = 0;
        H5Pget_external(s->creation, (unsigned)i, sizeof name - 1, name, &offset, &size);
        locate_external(s, name, path);
        size = size_min(size, left);
        left -= size;
        struct stat about;
        if (stat(path, &about))
            return REFUSE("is stored in %s, which cannot be opened: %s", path, strerror(errno));
        if ((hsize_t)about.st_size < (hsize_t)offset + size)
            return REFUSE("is stored in %s, which is cut short: it has %lld bytes of %llu", path,
                          (long long)about.st_size, (unsigned long long)offset + size);
    }
    return STATUS_OK;
}

/* HDF5 tries an absolute name as it is. Then it tries the rest of the name in each folder of
 * HDF5_VDS_PREFIX, beside the virtual dataset's file, here, and beside where that file really is.
 */
static bool locate_source(const char *holder, const char *name, char path[2 * PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", name);
    if (*name == '/' && file_exists(path))
        return true;
    name = *name == '/' ? strrchr(name, '/') + 1 : name;
    char given[PATH_MAX], real[PATH_MAX] = ".", prefixes[PATH_MAX], *rest = prefixes;
    const char *variable = getenv("HDF5_VDS_PREFIX");
    snprintf(prefixes, sizeof prefixes, "%s", variable ? variable : "");
    snprintf(given, sizeof given, "%s", holder);
    const char *folders[] = {dirname(given), ".", realpath(holder, real) ? dirname(real) : "."};
    for (size_t i = 0; rest || i < COUNT_OF(folders);) {
        span folder = span_of(rest ? strsep(&rest, ":") : folders[i++]);
        const char *origin = span_take(&folder, "${ORIGIN}") ? folders[0] : "";
        snprintf(path, (size_t)2 * PATH_MAX, "%s%s/%s", origin, folder.start, name);
        if ((*origin || folder.length) && file_exists(path))
            return true;
    }
    return false;
}

/* Whether another file can be opened and still leave room for the program's own. */
static bool has_spare_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return true;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    int next = open("/", O_RDONLY | O_CLOEXEC);
    if (next >= 0)
        close(next);
    return next >= 0 && (rlim_t)next + SPARE_DESCRIPTORS < limit.rlim_max;
}

static status hold_source(open_sources **held, const char *path, hid_t *file)
{
    if (!*held && !(*held = calloc(1, sizeof **held)))
        return FAIL("out of memory");
    open_sources *sources = *held;
    size_t index = names_find(&sources->paths, path);
    if (index < sources->paths.count) {
        *file = sources->files[index];
        return STATUS_OK;
    }
    if (!has_spare_descriptors())
        return REFUSE("has more source files than may be open at once; raise `ulimit -n`, or give "
                      "ffnn the source files themselves");
    if ((*file = container_open_with(path, H5P_DEFAULT)) < 0)
        return REFUSE("takes values from %s, which %s", path,
                      walk_explain_failure("cannot be opened as HDF5"));
    TRY(RESERVE(sources->files, sources->capacity, sources->paths.count + 1));
    sources->files[sources->paths.count] = *file;
    return names_add(&sources->paths, path);
}

/* One piece of a virtual dataset. */
typedef struct {
    char file[PATH_MAX], dataset[PATH_MAX];
    hid_t from, to; /* the selections in the source and in the virtual dataset */
} mapping;

/* Makes a source's name plain. False if it has a %b, and so stands for all that can be found. */
static bool unescape(char *name)
{
    char *to = name;
    for (const char *from = name; *from; *to++ = *from++)
        if (*from == '%' && *++from != '%')
            return false;
    *to = '\0';
    return true;
}

static bool is_unlimited(hid_t selection)
{
    hsize_t count[MOST_AXES] = {0}, block[MOST_AXES] = {0};
    bool found = false;
    if (H5Sget_select_type(selection) == H5S_SEL_HYPERSLABS &&
        H5Sget_regular_hyperslab(selection, NULL, NULL, count, block) >= 0)
        for (size_t axis = 0; axis < MOST_AXES; axis++)
            found |= count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED;
    return found;
}

static bool source_is_large_enough(const mapping *m, hid_t space)
{
    if (is_unlimited(m->to))
        return true;
    if (H5Sget_select_type(m->from) != H5S_SEL_HYPERSLABS)
        return H5Sget_simple_extent_npoints(space) == H5Sget_select_npoints(m->to);
    hsize_t extent[MOST_AXES], first[MOST_AXES], last[MOST_AXES];
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    bool fits = rank == H5Sget_simple_extent_ndims(m->from) &&
                H5Sget_select_bounds(m->from, first, last) >= 0;
    for (int axis = 0; fits && axis < rank; axis++)
        fits = last[axis] < extent[axis];
    return fits;
}

static status check_source(const subject *s, const mapping *m)
{
    char holder[PATH_MAX] = "", path[2 * PATH_MAX];
    H5Fget_name(s->dataset, holder, sizeof holder);
    bool is_here = strcmp(m->file, ".") == 0;
    hid_t file = s->dataset;
    if (!is_here && !locate_source(holder, m->file, path))
        return REFUSE("takes values from %s, which cannot be found; put it back", m->file);
    if (!is_here)
        TRY(hold_source(s->sources, path, &file));
    char absolute[PATH_MAX + 1];
    snprintf(absolute, sizeof absolute, "/%s", m->dataset);
    hid_t source = H5Dopen2(file, absolute, H5P_DEFAULT);
    status result = source < 0 ? REFUSE("%s", walk_explain_failure("cannot be opened")) : STATUS_OK;
    if (source >= 0) {
        hid_t space = H5Dget_space(source);
        result =
            source_is_large_enough(m, space)
                ? check_dataset((subject){s->request, s->sources, s->depth + 1, .dataset = source})
                : REFUSE("no longer has the shape that it had");
        H5Sclose(space);
        H5Dclose(source);
    }
    return result ? FAIL_AS(result, "takes values from '%s' in %s, which %s", m->dataset,
                            is_here ? holder : m->file, status_message())
                  : STATUS_OK;
}

/* Takes a mapping's elements out of the selection `unmapped`. */
static void cover(hid_t unmapped, hid_t mapped)
{
    hsize_t start[MOST_AXES], stride[MOST_AXES], count[MOST_AXES], block[MOST_AXES];
    if (H5Sget_select_type(mapped) == H5S_SEL_ALL || is_unlimited(mapped))
        H5Sselect_none(unmapped);
    else if (H5Sget_regular_hyperslab(mapped, start, stride, count, block) >= 0)
        H5Sselect_hyperslab(unmapped, H5S_SELECT_NOTB, start, stride, count, block);
    else if (H5Sget_select_type(unmapped) != H5S_SEL_NONE)
        H5Smodify_select(unmapped, H5S_SELECT_NOTB, mapped);
}

static status check_mapping(const subject *s, size_t index, hid_t unmapped)
{
    mapping m = {.from = H5Pget_virtual_srcspace(s->creation, index),
                 .to = H5Pget_virtual_vspace(s->creation, index)};
    H5Pget_virtual_filename(s->creation, index, m.file, sizeof m.file - 1);
    H5Pget_virtual_dsetname(s->creation, index, m.dataset, sizeof m.dataset - 1);
    cover(unmapped, m.to);
    status result = unescape(m.file) && unescape(m.dataset) ? check_source(s, &m) : STATUS_OK;
    H5Sclose(m.from);
    H5Sclose(m.to);
    return result;
}

static status check_virtual(const subject *s)
{
    size_t count = 0;
    if (s->depth == MOST_VIRTUAL_DEPTH || H5Pget_virtual_count(s->creation, &count) < 0)
        return REFUSE("is a virtual dataset whose sources do not end");
    hsize_t origin[MOST_AXES] = {0}, extent[MOST_AXES];
    hid_t unmapped = H5Scopy(s->space);
    H5Sget_simple_extent_dims(unmapped, extent, NULL);
    H5Sselect_hyperslab(unmapped, H5S_SELECT_SET, origin, NULL, extent, NULL);
    status result = STATUS_OK;
    for (size_t i = 0; !result && i < count; i++)
        result = check_mapping(s, i, unmapped);
    hssize_t left = H5Sget_select_npoints(unmapped);
    H5Sclose(unmapped);
    if (result || left <= 0 || absent_reads_as_missing(s))
        return result;
    return REFUSE("is a virtual dataset with %lld values that were never written, as no source "
                  "gives them",
                  (long long)left);
}

static status check_layout(const subject *s)
{
    H5D_layout_t layout = H5Pget_layout(s->creation);
    if (layout == H5D_VIRTUAL)
        return check_virtual(s);
    if (H5Pget_external_count(s->creation) > 0)
        return check_external(s);
    if (absent_reads_as_missing(s) || H5Sget_simple_extent_npoints(s->space) == 0)
        return STATUS_OK;
    if (layout == H5D_CHUNKED)
        return check_chunks(s);
    return H5Dget_storage_size(s->dataset) ? STATUS_OK : REFUSE("was created but never written");
}

static status check_dataset(subject s)
{
    s.creation = H5Dget_create_plist(s.dataset);
    s.space = H5Dget_space(s.dataset);
    status result = check_layout(&s);
    H5Sclose(s.space);
    H5Pclose(s.creation);
    return result;
}

/* A virtual dataset that grows with its sources can be seen as far as the first value that is
 * missing, or as far as the last that is there. */
static hssize_t count_in_view(hid_t file, const char *name, H5D_vds_view_t view)
{
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_virtual_view(access, view);
    H5Pset_virtual_printf_gap(access, LONGEST_GAP);
    hid_t dataset = H5Dopen2(file, name, access), space = H5Dget_space(dataset);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Pclose(access);
    return count;
}

static status check_views_agree(hid_t file, const char *name)
{
    if (count_in_view(file, name, H5D_VDS_FIRST_MISSING) ==
        count_in_view(file, name, H5D_VDS_LAST_AVAILABLE))
        return STATUS_OK;
    return REFUSE("is a virtual dataset with parts that were never written: one of its sources is "
                  "missing, or shorter than the others");
}

status absence_check(int64_t file, const absence_request *request, open_sources **sources)
{
    hid_t dataset = H5Dopen2(file, request->dataset, H5P_DEFAULT);
    if (dataset < 0)
        return STATUS_OK;
    subject whole = {request, sources, .dataset = dataset,
                     .creation = H5Dget_create_plist(dataset)};
    bool may_have_gaps =
        H5Pget_layout(whole.creation) == H5D_VIRTUAL && !absent_reads_as_missing(&whole);
    H5Pclose(whole.creation);
    status s = check_dataset(whole);
    H5Dclose(dataset); /* or its view could not change */
    if (s == STATUS_OK && may_have_gaps)
        s = check_views_agree(file, request->dataset);
    return s ? FAIL_AS(s, "in %s, '%s' %s", request->file_name, request->dataset, status_message())
             : STATUS_OK;
}

void absence_close_sources(open_sources *sources)
{
    if (!sources)
        return;
    for (size_t i = 0; i < sources->paths.count; i++)
        H5Fclose(sources->files[i]);
    names_free(&sources->paths);
    free(sources->files);
    free(sources);
}
