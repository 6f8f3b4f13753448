/* What all of our HDF5 files share. */
#include "store/container.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "store/attribute.h"
#include "store/store.h"

/* An image needs a name that no file has. */
#define IMAGE_NAME "/dev/null/image"

/* HDF5 crashes if it is refused memory while it starts, or while it makes a file's cache. */
static bool has_room(void)
{
    enum { ROOM_BYTES = 2 << 20 };
    void *room = mmap(NULL, ROOM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, ROOM_BYTES) == 0;
}

status store_start(void)
{
    if (!has_room())
        return FAIL("out of memory");
    /* Nothing is written in place, so locks protect nothing; on NFS and Lustre they fail. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    /* HDF5's exit handler crashes on a file whose close failed, as on a full disk. */
    H5dont_atexit();
    H5open();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return STATUS_OK;
}

status container_write_failure(const container *c)
{
    if (!c->place.path[0])
        return FAIL("out of memory");
    return FAIL("cannot write %s: %s", c->place.path, errno ? strerror(errno) : "HDF5 failed");
}

static herr_t image_keep(void *copy, H5FD_file_image_op_t why, void *bytes)
{
    (void)copy, (void)why, (void)bytes;
    return 0;
}

static void *image_share_context(void *bytes)
{
    return bytes;
}

static herr_t image_keep_context(void *bytes)
{
    (void)bytes;
    return 0;
}

static void *image_resize(void *bytes, size_t size, H5FD_file_image_op_t why, void *image)
{
    (void)why;
    char *moved = realloc(bytes, size);
    if (moved)
        *(byte_buffer *)image = (byte_buffer){moved, size};
    return moved;
}

/* The bytes outlive the file. H5Fget_file_image would give its superblock a wrong checksum. */
static void write_to_memory(hid_t access, byte_buffer *image)
{
    H5Pset_fapl_core(access, 1 << 16, 0);
    H5Pset_file_image_callbacks(access,
                                &(H5FD_file_image_callbacks_t){.image_realloc = image_resize,
                                                               .image_free = image_keep,
                                                               .udata_copy = image_share_context,
                                                               .udata_free = image_keep_context,
                                                               .udata = image});
}

status container_create(container *c, const char *path, const stamp *s)
{
    c->file = H5I_INVALID_HID;
    if (path)
        TRY(atomic_file_begin(&c->place, path));
    errno = 0;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* The 1.8 format checksums its object headers, and every HDF5 in use reads it. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_fclose_degree(access, H5F_CLOSE_SEMI);
    if (!path)
        write_to_memory(access, &c->image);
    if (has_room())
        c->file = H5Fcreate(path ? c->place.draft : IMAGE_NAME, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    if (c->file >= 0 && attribute_write_text(c->file, "format", s->format) &&
        attribute_write_integer(c->file, "format_version", s->version) &&
        (!s->requirements[0] || attribute_write_text(c->file, "requires", s->requirements)))
        return STATUS_OK;
    status failure = container_write_failure(c);
    container_abandon(c);
    return failure;
}

status container_close(container *c)
{
    errno = 0;
    herr_t closed = H5Fclose(c->file);
    c->file = H5I_INVALID_HID; /* a failed close must not be tried again */
    if (closed >= 0)
        return STATUS_OK;
    status s = container_write_failure(c);
    atomic_file_abandon(&c->place);
    return s;
}

void container_abandon(container *c)
{
    if (c->file > 0)
        H5Fclose(c->file);
    c->file = H5I_INVALID_HID;
    atomic_file_abandon(&c->place);
}

/* With these, HDF5 takes the caller's bytes for each copy that it would make of an image. */
static void *image_lend(size_t size, H5FD_file_image_op_t why, void *bytes)
{
    (void)size, (void)why;
    return bytes;
}

static void *image_skip_copy(void *to, const void *from, size_t size, H5FD_file_image_op_t why,
                             void *bytes)
{
    (void)size, (void)why, (void)bytes;
    return to == from ? to : NULL;
}

hid_t container_open_with(const char *path, hid_t access)
{
    return has_room() ? H5Fopen(path, H5F_ACC_RDONLY, access) : H5I_INVALID_HID;
}

hid_t container_open(const char *path, const byte_buffer *image)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    if (image) {
        H5FD_file_image_callbacks_t lending = {.image_malloc = image_lend,
                                               .image_memcpy = image_skip_copy,
                                               .image_free = image_keep,
                                               .udata_copy = image_share_context,
                                               .udata_free = image_keep_context,
                                               .udata = image->bytes};
        H5Pset_fapl_core(access, 1 << 16, 0);
        H5Pset_file_image_callbacks(access, &lending);
        H5Pset_file_image(access, image->size ? image->bytes : NULL, image->size);
    }
    hid_t file = container_open_with(image ? IMAGE_NAME : path, access);
    H5Pclose(access);
    return file;
}

status container_read_stamp(hid_t file, const char *path, stamp *s)
{
    *s = (stamp){0};
    if (!attribute_read_text(file, "format", s->format, sizeof s->format) ||
        strncmp(s->format, "ffnn-", strlen("ffnn-")) != 0) {
        s->format[0] = '\0';
        return STATUS_OK;
    }
    if (!attribute_read_integer(file, "format_version", &s->version) || s->version < 1)
        return REFUSE("%s is damaged: it has no valid format_version", path);
    if (H5Aexists(file, "requires") != 0 &&
        !attribute_read_text(file, "requires", s->requirements, sizeof s->requirements))
        return REFUSE("%s is damaged: its attribute 'requires' is not a text", path);
    return STATUS_OK;
}

status store_protect_other_formats(const char *path, const own_format *format, bool any_hdf5)
{
    struct stat about;
    if (stat(path, &about) || !S_ISREG(about.st_mode) || !about.st_size)
        return STATUS_OK;
    hid_t file = container_open_with(path, H5P_DEFAULT);
    if (file < 0)
        return STATUS_OK;
    stamp found;
    container_read_stamp(file, path, &found);
    H5Fclose(file);
    if (found.format[0] ? stamp_is(&found, format) : !any_hdf5)
        return STATUS_OK;
    return REFUSE("%s is an %s file, and is not replaced; name another", path,
                  found.format[0] ? found.format : "HDF5");
}
