/* Named, checksummed arrays and texts in an HDF5 file.
 *
 * Every dataset is contiguous. HDF5 then checksums all of the file's structure itself, which it
 * does not do for a chunk index, and each dataset's `crc32` attribute covers its values. */
#include "store/archive.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/number.h"
#include "base/sizes.h"
#include "store/attribute.h"
#include "store/container.h"
#include "store/store.h"

struct archive {
    container container;
    bool writing;
    const char *path;
    stamp stamp;
    size_t size;                /* of the file being read */
    const archive_relay *relay; /* or NULL */
    status relay_failure;       /* once there is one, nothing more is read */
    char group[128];            /* that every name is within */
};

typedef struct {
    char text[256];
} full_name;

/* An array in memory: `rows` runs of `columns` elements, `stride` apart. */
typedef struct {
    full_name name;
    void *values;
    hid_t type;
    int rank;
    size_t rows, columns, stride;
} item;

bool archive_is_writing(const archive *a)
{
    return a->writing;
}

const stamp *archive_stamp(const archive *a)
{
    return &a->stamp;
}

const char *archive_path(const archive *a)
{
    return a->path;
}

size_t archive_enter(archive *a, const char *group)
{
    size_t outer = strlen(a->group);
    snprintf(a->group + outer, sizeof a->group - outer, "%s", group);
    return outer;
}

void archive_leave(archive *a, size_t outer)
{
    a->group[outer] = '\0';
}

static full_name name_within(const archive *a, const char *name)
{
    full_name full;
    snprintf(full.text, sizeof full.text, "%s%s", a->group, name);
    return full;
}

/* Whether this process has the file open, or is told of it by another. */
static bool has_file(const archive *a)
{
    return !a->relay || !a->relay->receives;
}

static status relay_bytes(archive *a, void *bytes, size_t size)
{
    int error = errno;
    if (a->relay && !a->relay_failure)
        a->relay_failure = a->relay->share(a->relay->context, bytes, size);
    errno = error;
    return a->relay_failure;
}

/* HDF5 and jansson fail alike on bad bytes, and when the system gives no memory or no bytes. */
static status blame_system(const archive *a, status s)
{
    bool is_the_systems = errno == ENOMEM || errno == EIO || errno == ESTALE ||
                          errno == ETIMEDOUT || errno == ENOTCONN;
    if (s != STATUS_BAD_INPUT || !is_the_systems)
        return s;
    return FAIL("cannot read %s: %s", a->path, errno == ENOMEM ? "out of memory" : strerror(errno));
}

/* The status and message of the process that has the file, for all. */
static status relay_status(archive *a, status s)
{
    s = blame_system(a, s);
    TRY(relay_bytes(a, &s, sizeof s));
    if (s == STATUS_OK)
        return s;
    char message[STATUS_MESSAGE_SIZE] = "";
    snprintf(message, sizeof message, "%s", status_message());
    TRY(relay_bytes(a, message, sizeof message));
    return FAIL_AS(s, "%s", message);
}

status archive_damaged(const archive *a, const char *format, ...)
{
    TRY(a->relay_failure);
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return REFUSE("%s is damaged: %s", a->path, reason);
}

status archive_check_room(const archive *a, double values)
{
    if (a->writing || values * sizeof(float) <= (double)a->size)
        return STATUS_OK;
    return archive_damaged(a, "it describes more values than it holds");
}

static int64_t item_checksum(const item *i)
{
    size_t size = H5Tget_size(i->type);
    uLong sum = 0;
    for (size_t row = 0; row < i->rows; row++)
        sum = crc32_z(sum, (const Bytef *)i->values + row * i->stride * size, i->columns * size);
    return (int64_t)sum;
}

static bool item_transfer(const archive *a, const item *i, hid_t set)
{
    if (i->rows * i->columns == 0)
        return true;
    hid_t memory = H5Screate_simple(2, (hsize_t[]){i->rows, i->stride}, NULL);
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL,
                        (hsize_t[]){i->rows, i->columns}, NULL);
    herr_t result = a->writing ? H5Dwrite(set, i->type, memory, H5S_ALL, H5P_DEFAULT, i->values)
                               : H5Dread(set, i->type, memory, H5S_ALL, H5P_DEFAULT, i->values);
    H5Sclose(memory);
    return result >= 0;
}

static hid_t item_space(const item *i)
{
    const hsize_t shape[] = {i->rows, i->columns};
    return i->rank ? H5Screate_simple(i->rank, shape + 2 - i->rank, NULL) : H5Screate(H5S_SCALAR);
}

static status item_write(archive *a, const item *i)
{
    errno = 0;
    hid_t space = item_space(i), links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    hid_t set = H5Dcreate2(a->container.file, i->name.text, i->type, space, links, H5P_DEFAULT,
                           H5P_DEFAULT);
    bool written = set >= 0 && item_transfer(a, i, set) &&
                   attribute_write_integer(set, "crc32", item_checksum(i));
    written &= set >= 0 && H5Dclose(set) >= 0;
    status s = written ? STATUS_OK : container_write_failure(&a->container);
    H5Pclose(links);
    H5Sclose(space);
    return s;
}

static bool item_fits(const item *i, hid_t set)
{
    hid_t space = H5Dget_space(set);
    hsize_t shape[] = {1, 1};
    bool fits = H5Sget_simple_extent_ndims(space) == i->rank &&
                H5Sget_simple_extent_dims(space, shape + 2 - i->rank, NULL) >= 0;
    H5Sclose(space);
    return fits && shape[0] == i->rows && shape[1] == i->columns;
}

static status item_read_file(archive *a, const item *i)
{
    hid_t set = H5Dopen2(a->container.file, i->name.text, H5P_DEFAULT);
    if (set < 0)
        return archive_damaged(a, "%s is missing or unreadable", i->name.text);
    int64_t checksum = 0;
    status s = STATUS_OK;
    if (!item_fits(i, set))
        s = archive_damaged(a, "the shape of %s disagrees with the rest of the file", i->name.text);
    else if (!item_transfer(a, i, set) || !attribute_read_integer(set, "crc32", &checksum) ||
             checksum != item_checksum(i))
        s = archive_damaged(a, "%s does not match its checksum", i->name.text);
    H5Dclose(set);
    return s;
}

static status item_read(archive *a, const item *i)
{
    TRY(relay_status(a, has_file(a) ? item_read_file(a, i) : STATUS_OK));
    size_t span = i->rows ? (i->rows - 1) * i->stride + i->columns : 0;
    return relay_bytes(a, i->values, span * H5Tget_size(i->type));
}

static bool item_is_finite(const item *i)
{
    bool single = H5Tget_size(i->type) == sizeof(float);
    for (size_t at = 0; at < i->rows * i->stride; at += i->stride)
        if (single ? !floats_are_finite((float *)i->values + at, i->columns)
                   : !doubles_are_finite((double *)i->values + at, i->columns))
            return false;
    return true;
}

static status exchange_numbers(archive *a, const item *i)
{
    if (a->writing)
        return item_write(a, i);
    TRY(item_read(a, i));
    return item_is_finite(i) ? STATUS_OK : archive_damaged(a, "%s is not finite", i->name.text);
}

status archive_matrix(archive *a, const char *name, float *values, size_t rows, size_t columns,
                      size_t stride)
{
    return exchange_numbers(
        a, &(item){name_within(a, name), values, H5T_NATIVE_FLOAT, 2, rows, columns, stride});
}

status archive_floats(archive *a, const char *name, float *values, size_t count)
{
    return exchange_numbers(
        a, &(item){name_within(a, name), values, H5T_NATIVE_FLOAT, 1, 1, count, count});
}

status archive_doubles(archive *a, const char *name, double *values, size_t count)
{
    return exchange_numbers(
        a, &(item){name_within(a, name), values, H5T_NATIVE_DOUBLE, 1, 1, count, count});
}

static size_t list_length(const archive *a, const char *name)
{
    hid_t set = H5Dopen2(a->container.file, name, H5P_DEFAULT);
    if (set < 0)
        return 0;
    hid_t space = H5Dget_space(set);
    hssize_t length = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    H5Dclose(set);
    return length > 0 && (size_t)length <= a->size ? (size_t)length : 0;
}

/* The bytes in a stored text, or 0 if there is no such text. */
static size_t text_size(const archive *a, const char *name)
{
    hid_t set = H5Dopen2(a->container.file, name, H5P_DEFAULT);
    if (set < 0)
        return 0;
    hid_t type = H5Dget_type(set);
    size_t size = H5Tget_size(type);
    H5Tclose(type);
    H5Dclose(set);
    return size <= a->size ? size : 0;
}

static size_t measure_item(archive *a, const char *name,
                           size_t (*measure)(const archive *, const char *))
{
    size_t size = has_file(a) ? measure(a, name_within(a, name).text) : 0;
    return relay_bytes(a, &size, sizeof size) ? 0 : size;
}

size_t archive_length(archive *a, const char *name)
{
    return measure_item(a, name, list_length);
}

status archive_text(archive *a, const char *name, pool *p, const char **text)
{
    size_t size = a->writing ? strlen(*text) : measure_item(a, name, text_size);
    if (size == 0)
        return archive_damaged(a, "%s%s is missing or unreadable", a->group, name);
    if (!a->writing)
        TRY(ALLOCATE(p, *text, size + 1));
    item i = {name_within(a, name), (char *)*text, H5Tcopy(H5T_C_S1), 0, 1, 1, 1};
    H5Tset_size(i.type, size);
    H5Tset_strpad(i.type, H5T_STR_NULLPAD);
    H5Tset_cset(i.type, H5T_CSET_UTF8);
    status s = a->writing ? item_write(a, &i) : item_read(a, &i);
    H5Tclose(i.type);
    return s;
}

static int64_t text_checksum(const char *text)
{
    return (int64_t)crc32_z(0, (const Bytef *)text, strlen(text));
}

/* HDF5 keeps a long attribute outside the structure that it checksums. */
status archive_note(archive *a, const char *name, pool *p, const char **text)
{
    hid_t file = a->container.file;
    full_name sum;
    snprintf(sum.text, sizeof sum.text, "%s_crc32", name);
    errno = 0;
    if (a->writing)
        return !*text || (attribute_write_text(file, name, *text) &&
                          attribute_write_integer(file, sum.text, text_checksum(*text)))
                   ? STATUS_OK
                   : container_write_failure(&a->container);
    if (H5Aexists(file, name) == 0)
        return STATUS_OK;
    size_t size = size_min(attribute_size(file, name), a->size) + 1;
    int64_t checksum = 0;
    TRY(ALLOCATE(p, *text, size));
    bool is_good = attribute_read_text(file, name, (char *)*text, size) &&
                   attribute_read_integer(file, sum.text, &checksum) &&
                   checksum == text_checksum(*text);
    return is_good ? STATUS_OK : archive_damaged(a, "its %s does not match its checksum", name);
}

status archive_write(const char *path, const stamp *stamped, status (*write)(archive *, void *),
                     void *context, atomic_file *draft)
{
    archive a = {.writing = true, .path = path};
    TRY(container_create(&a.container, path, stamped));
    status s = write(&a, context);
    if (s == STATUS_OK)
        s = container_close(&a.container);
    if (s)
        container_abandon(&a.container);
    *draft = a.container.place;
    return s;
}

/* Few builds of HDF5 are thread-safe. */
static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

status store_borrow(status (*work)(void *context), void *context)
{
    status s = STATUS_OK;
    pthread_mutex_lock(&one_at_a_time);
    H5E_BEGIN_TRY
    {
        s = work(context);
    }
    H5E_END_TRY;
    pthread_mutex_unlock(&one_at_a_time);
    return s;
}

status archive_write_image(const stamp *stamped, status (*write)(archive *, void *), void *context,
                           pool *memory, byte_buffer *image)
{
    archive a = {.writing = true, .path = ""};
    pthread_mutex_lock(&one_at_a_time);
    status s = container_create(&a.container, NULL, stamped);
    if (s == STATUS_OK)
        s = write(&a, context);
    if (s == STATUS_OK)
        s = container_close(&a.container);
    container_abandon(&a.container);
    pthread_mutex_unlock(&one_at_a_time);
    image->size = a.container.image.size;
    if (s == STATUS_OK)
        s = ALLOCATE(memory, image->bytes, image->size + 1);
    if (s == STATUS_OK)
        memcpy(image->bytes, a.container.image.bytes, image->size);
    free(a.container.image.bytes);
    return s;
}

/* Leaves the file open, if it could be opened. */
static status open_stamped(archive *a, const byte_buffer *image)
{
    a->container.file = container_open(a->path, image);
    if (a->container.file < 0)
        return REFUSE("%s is damaged or cut short, or is not an HDF5 file", a->path);
    TRY(container_read_stamp(a->container.file, a->path, &a->stamp));
    return a->stamp.format[0] ? STATUS_OK
                              : REFUSE("%s is not a model or a checkpoint, or is damaged", a->path);
}

static status read_stamped(archive *a, const byte_buffer *image, archive_reader *reader)
{
    reader->may_be_good = true;
    TRY(relay_status(a, has_file(a) && !image ? file_size(a->path, &a->size) : STATUS_OK));
    reader->may_be_good = false;
    TRY(relay_status(a, has_file(a) ? open_stamped(a, image) : STATUS_OK));
    TRY(relay_bytes(a, &a->size, sizeof a->size));
    TRY(relay_bytes(a, &a->stamp, sizeof a->stamp));
    reader->may_be_good = stamp_check(&a->stamp, reader->understands, a->path) != STATUS_OK;
    return reader->may_be_good ? STATUS_BAD_INPUT : reader->read(a, reader->context);
}

/* HDF5 1.10 leaks a header that fails its checksum, and at exit prints of an "infinite loop" if its
 * messages are on. This runs just before, when its settings no longer matter to anyone. */
static void silence_hdf5(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

status archive_read(const byte_buffer *image, const char *path, archive_reader *reader)
{
    static bool exits_silently;
    archive a = {.path = path, .size = image ? image->size : 0, .relay = reader->relay};
    status s = STATUS_OK;
    pthread_mutex_lock(&one_at_a_time);
    H5E_BEGIN_TRY
    {
        errno = 0;
        s = blame_system(&a, read_stamped(&a, image, reader));
        if (a.container.file > 0)
            H5Fclose(a.container.file);
    }
    H5E_END_TRY;
    if (s && !exits_silently)
        exits_silently = atexit(silence_hdf5) == 0;
    pthread_mutex_unlock(&one_at_a_time);
    return a.relay_failure ? a.relay_failure : s;
}
