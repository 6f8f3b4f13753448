/* Files that stand in for memory. */
#include "store/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/sizes.h"
#include "store/file.h"

static void find_existing(const char *folder, char found[PATH_MAX])
{
    snprintf(found, PATH_MAX, "%s", folder);
    for (char *slash; !file_is_folder(found); slash[slash == found] = '\0')
        if (!(slash = strrchr(found, '/'))) {
            snprintf(found, PATH_MAX, ".");
            return;
        }
}

double scratch_room(const char *folder)
{
    char existing[PATH_MAX];
    struct statvfs about;
    find_existing(folder, existing);
    return statvfs(existing, &about) || !about.f_blocks
               ? INFINITY
               : (double)about.f_bavail * (double)about.f_frsize;
}

bool scratch_extend(int file, size_t size)
{
    int failed = 0;
    do
        failed = fallocate(file, 0, 0, (off_t)size);
    while (failed && errno == EINTR);
    return (!failed || errno == EOPNOTSUPP || errno == ENOSYS) && ftruncate(file, (off_t)size) == 0;
}

bool scratch_move(int file, bool writes, size_t offset, struct iovec *pieces, size_t count)
{
    for (size_t done = 0;; offset += done) {
        for (; count && done >= pieces->iov_len; count--)
            done -= pieces++->iov_len;
        if (!count)
            return true;
        *pieces = (struct iovec){(char *)pieces->iov_base + done, pieces->iov_len - done};
        errno = EIO; /* for a file that ends too soon */
        ssize_t moved = (writes ? pwritev : preadv)(file, pieces, (int)count, (off_t)offset);
        if (moved <= 0 && errno != EINTR)
            return false;
        done = moved > 0 ? (size_t)moved : 0;
    }
}

bool scratch_is_cached(int file, size_t offset, size_t size)
{
    enum { PAGES_AT_ONCE = 4096 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE), length = size + offset % page;
    char *mapped = mmap(NULL, length, PROT_READ, MAP_SHARED, file, (off_t)(offset / page * page));
    if (mapped == MAP_FAILED)
        return true;
    unsigned char found[PAGES_AT_ONCE], all = 1;
    for (size_t at = 0, part = 0; all && at < length; at += part) {
        part = size_min(length - at, PAGES_AT_ONCE * page);
        if (mincore(mapped + at, part, found))
            break;
        for (size_t i = 0; i < divide_up(part, page); i++)
            all &= found[i];
    }
    munmap(mapped, length);
    return all;
}

/* A direct read is of whole blocks, to an aligned address. So the middle is read to a place near
 * its own and moved, and the two ends are read as usual. */
bool scratch_read_past_cache(int file, int direct, size_t offset, void *bytes, size_t size)
{
    enum { BLOCK = 4096 };
    char *to = bytes, *aligned = to + -(uintptr_t)to % BLOCK;
    size_t head = -offset % BLOCK, middle = size > BLOCK ? (size / BLOCK - 1) * BLOCK : 0;
    if (!middle || !scratch_move_one(direct, false, offset + head, aligned, middle))
        return scratch_move_one(file, false, offset, bytes, size);
    if (aligned != to + head)
        memmove(to + head, aligned, middle);
    size_t done = head + middle;
    return scratch_move_one(file, false, offset, to, head) &&
           scratch_move_one(file, false, offset + done, to + done, size - done);
}

static status cannot_spill(const char *folder)
{
    return FAIL("cannot keep rows on disk near %s: %s; give a larger --memory, or an --out with "
                "room",
                folder, strerror(errno));
}

static status move_to_file(scratch_array *a, const char *folder)
{
    char existing[PATH_MAX], path[PATH_MAX + 32];
    find_existing(folder, existing);
    snprintf(path, sizeof path, "%s/.ffnn-rows-XXXXXX", existing);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return cannot_spill(folder);
    if (unlink(path) || !scratch_move_one(file, true, 0, a->bytes, a->capacity)) {
        status s = cannot_spill(folder);
        close(file);
        return s;
    }
    free(a->bytes);
    *a = (scratch_array){.is_mapped = true, .file = file};
    return STATUS_OK;
}

/* A page for which the disk has no room would be a signal, and no error. posix_fallocate claims
 * the room on any file system. */
static status map_more(scratch_array *a, size_t size, const char *folder)
{
    size_t grown = round_up(size + size / 8, HUGE_PAGE);
    do
        errno = posix_fallocate(a->file, (off_t)a->capacity, (off_t)(grown - a->capacity));
    while (errno == EINTR);
    void *bytes =
        errno ? MAP_FAILED : mmap(NULL, grown, PROT_READ | PROT_WRITE, MAP_SHARED, a->file, 0);
    if (bytes == MAP_FAILED)
        return cannot_spill(folder);
    if (a->bytes)
        munmap(a->bytes, a->capacity);
    a->bytes = bytes;
    a->capacity = grown;
    return STATUS_OK;
}

status scratch_array_reserve(scratch_array *a, size_t size, const char *folder)
{
    if (folder && !a->is_mapped)
        TRY(move_to_file(a, folder));
    if (size <= a->capacity)
        return STATUS_OK;
    return a->is_mapped ? map_more(a, size, folder)
                        : array_reserve(&a->bytes, &a->capacity, size, 1);
}

void scratch_array_rest(const scratch_array *a)
{
    if (a->is_mapped)
        memory_discard(a->bytes, a->capacity);
}

void scratch_array_free(scratch_array *a)
{
    if (!a->is_mapped)
        free(a->bytes);
    else if (a->bytes)
        munmap(a->bytes, a->capacity);
    if (a->is_mapped)
        close(a->file);
    *a = (scratch_array){0};
}
