/* Whole files: reading them, and replacing them atomically. */
#include "store/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/random.h"

#define DRAFT_MARK ".ffnn-draft-"

static bool is_tracking;
static char tracked[PATH_MAX];
static atomic_bool tracked_is_whole;

void atomic_file_track(void)
{
    is_tracking = true;
}

void atomic_file_remove_tracked(void)
{
    if (tracked_is_whole)
        unlink(tracked);
}

/* Once a draft is renamed or removed, nothing has its name, which holds this process's number. */
static void track(const char draft[PATH_MAX])
{
    tracked_is_whole = false;
    memcpy(tracked, draft, PATH_MAX);
    tracked_is_whole = true;
}

static status cannot_write(const char *path)
{
    return FAIL("cannot write %s: %s", path, strerror(errno));
}

status atomic_file_begin(atomic_file *f, const char *path)
{
    f->draft[0] = '\0';
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return REFUSE("cannot replace %s: it is not an ordinary file", path);
    if (!exists || !realpath(path, f->path)) /* through a link, replace what it points to */
        snprintf(f->path, sizeof f->path, "%s", path);
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s" DRAFT_MARK "%d", f->path, getpid()) >= PATH_MAX)
        return REFUSE("cannot write %s: the path is too long", path);
    if (is_tracking)
        track(draft);
    unlink(draft);
    mode_t mode = exists ? (old.st_mode & 0666) | 0600 : 0666;
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return cannot_write(path);
    close(file);
    memcpy(f->draft, draft, sizeof draft);
    return STATUS_OK;
}

/* Some file systems cannot sync a folder, and say so with EINVAL. */
static bool sync_path(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool synced = fsync(file) == 0 || errno == EINVAL;
    return close(file) == 0 && synced;
}

status atomic_file_commit(atomic_file *f)
{
    if (!sync_path(f->draft) || rename(f->draft, f->path)) {
        status s = cannot_write(f->path);
        atomic_file_abandon(f);
        return s;
    }
    bool synced = sync_path(dirname(f->draft));
    f->draft[0] = '\0';
    return synced ? STATUS_OK : cannot_write(f->path);
}

void atomic_file_abandon(atomic_file *f)
{
    if (f->draft[0])
        unlink(f->draft);
    f->draft[0] = '\0';
}

void atomic_file_sweep(const char *folder, const char *prefix)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *e = readdir(entries); e; e = readdir(entries))
        if (strncmp(e->d_name, prefix, strlen(prefix)) == 0 && strstr(e->d_name, DRAFT_MARK))
            unlinkat(dirfd(entries), e->d_name, 0);
    closedir(entries);
}

bool file_make_folders(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0777);
    }
    return mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path));
}

status file_write(const char *path, const void *bytes, size_t size)
{
    atomic_file f;
    TRY(atomic_file_begin(&f, path));
    FILE *file = fopen(f.draft, "we");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) == 0 && written)
        return atomic_file_commit(&f);
    status s = cannot_write(path);
    atomic_file_abandon(&f);
    return s;
}

static status open_ordinary(const char *path, FILE **file, size_t *size)
{
    *file = fopen(path, "re");
    if (!*file)
        return FAIL_AS(errno == ENOMEM ? STATUS_FAILED : STATUS_BAD_INPUT, "cannot read %s: %s",
                       path, strerror(errno));
    struct stat about;
    if (fstat(fileno(*file), &about) == 0 && S_ISREG(about.st_mode)) {
        *size = (size_t)about.st_size;
        return STATUS_OK;
    }
    fclose(*file);
    return REFUSE("cannot read %s: it is not an ordinary file", path);
}

status file_size(const char *path, size_t *size)
{
    FILE *file = NULL;
    TRY(open_ordinary(path, &file, size));
    fclose(file);
    return STATUS_OK;
}

status file_read(pool *p, const char *path, byte_buffer *image)
{
    FILE *file = NULL;
    TRY(open_ordinary(path, &file, &image->size));
    status s = ALLOCATE(p, image->bytes, image->size + 1);
    if (s == STATUS_OK && fread(image->bytes, 1, image->size, file) != image->size)
        s = FAIL("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return s;
}

static bool copy_file(const char *from, const char *to)
{
    FILE *source = fopen(from, "re"), *copy = source ? fopen(to, "we") : NULL;
    char bytes[1 << 16];
    bool copied = copy;
    for (size_t size = sizeof bytes; copied && size == sizeof bytes;) {
        size = fread(bytes, 1, sizeof bytes, source);
        copied = !ferror(source) && fwrite(bytes, 1, size, copy) == size;
    }
    if (source)
        fclose(source);
    return copy && fclose(copy) == 0 && copied;
}

/* By a hard link, where the file system has them and both paths are on it. */
status file_duplicate(const char *from, const char *to)
{
    if (file_same(from, to))
        return STATUS_OK;
    atomic_file f;
    TRY(atomic_file_begin(&f, to));
    if (unlink(f.draft) == 0 && linkat(AT_FDCWD, from, AT_FDCWD, f.draft, AT_SYMLINK_FOLLOW) == 0)
        return atomic_file_commit(&f);
    status s = copy_file(from, f.draft) ? atomic_file_commit(&f) : cannot_write(to);
    atomic_file_abandon(&f);
    return s;
}

/* A file system's clock moves in ticks, of up to 2 seconds where it has no fractions. A second
 * write within one tick would leave the file's times as they are. */
static void wait_for_next_tick(struct timespec changed)
{
    double tick = changed.tv_nsec ? 0.02 : 2;
    for (struct timespec now; timespec_get(&now, TIME_UTC);) {
        double age =
            difftime(now.tv_sec, changed.tv_sec) + 1e-9 * (double)(now.tv_nsec - changed.tv_nsec);
        if (fabs(age) > tick)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
}

uint64_t file_stamp(uint64_t hash, const char *path)
{
    /* NFS may answer from its cache, unless the file has just been opened. */
    int file = file_is_stream(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    struct stat about = {0};
    stat(path, &about);
    if (file >= 0) {
        close(file);
        wait_for_next_tick(about.st_ctim);
    }
    const int64_t facts[] = {(int64_t)about.st_ino, about.st_size,        about.st_mtim.tv_sec,
                             about.st_mtim.tv_nsec, about.st_ctim.tv_sec, about.st_ctim.tv_nsec};
    return hash_words(hash, facts, COUNT_OF(facts));
}

bool file_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_stream(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
}

bool file_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}
