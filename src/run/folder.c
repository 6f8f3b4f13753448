/* The run folder. */
#include "run/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "model/model.h"

static const char *const file_names[FILE_KINDS] = {
    "summary.json", "metrics.csv", "settings.json",  MODEL_FILE,     PREVIOUS_CHECKPOINT_FILE,
    "sample.json",  "trials.csv",  "out-of-fold.h5", CHECKPOINT_FILE};

/* After mpirun is killed, its ranks live on for a second or so. */
static const double LOCK_PATIENCE_SECONDS = 2;

status folder_name(folder *f, pool *memory, const char *path)
{
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length > PATH_MAX - 128)
        return REFUSE("the run folder's path is too long");
    TRY(pool_format(memory, &f->path, "%.*s", length, path));
    for (size_t i = 0; i < FILE_KINDS; i++)
        TRY(pool_format(memory, &f->files[i], "%s/%s", f->path, file_names[i]));
    return pool_format(memory, &f->cache, "%s/" CACHE_FOLDER, f->path);
}

/* The lock file is never deleted: that would let a second writer in. The lock is of fcntl's kind,
 * which GPFS shares between nodes, unlike flock's. A file system that has no locks fails with
 * another error, and does not stop the run. */
status folder_claim(folder *f)
{
    if (f->is_claimed)
        return STATUS_OK;
    if (!file_make_folders(f->path))
        return FAIL("cannot create the run folder %s: %s; choose another with --out", f->path,
                    strerror(errno));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.lock", f->path);
    f->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (f->lock < 0 || access(f->path, W_OK))
        return FAIL("cannot write in the run folder %s: %s; choose another with --out", f->path,
                    strerror(errno));
    f->is_claimed = true;
    double start = clock_seconds();
    while (lockf(f->lock, F_TLOCK, 0) && (errno == EAGAIN || errno == EACCES)) {
        if (clock_seconds() - start > LOCK_PATIENCE_SECONDS)
            return REFUSE("another job is running in %s: wait for it, or choose another folder "
                          "with --out. If one launcher started both, MPI did not connect them: "
                          "use the mpirun of the MPI that ffnn was built with",
                          f->path);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    for (size_t i = 0; i < FILE_KINDS; i++)
        atomic_file_sweep(f->path, file_names[i]);
    atomic_file_sweep(f->path, TRIAL_MEMO_FILE);
    atomic_file_sweep(f->path, CONVERTED_FILE_PREFIX);
    atomic_file_sweep(f->path, FRESH_MARK_FILE);
    return STATUS_OK;
}

const char *folder_any_file(const folder *f)
{
    for (size_t i = FILE_KINDS; i--;)
        if (file_exists(f->files[i]))
            return f->files[i];
    return NULL;
}

static status move_into(const char *path, const char *destination)
{
    char to[2 * PATH_MAX];
    snprintf(to, sizeof to, "%s%s", destination, strrchr(path, '/'));
    if (rename(path, to) && errno != ENOENT)
        return FAIL("cannot move %s to %s: %s", path, destination, strerror(errno));
    return STATUS_OK;
}

status folder_move_aside(folder *f, pool *memory, const char **aside)
{
    for (int number = 1;; number++) {
        TRY(pool_format(memory, aside, "%s/old-%d", f->path, number));
        if (mkdir(*aside, 0777) == 0)
            break;
        if (errno != EEXIST)
            return FAIL("cannot create %s: %s", *aside, strerror(errno));
    }
    for (size_t i = 0; i < FILE_KINDS; i++)
        TRY(move_into(f->files[i], *aside));
    f->checkpoint_is_good = false;
    return STATUS_OK;
}

status folder_commit_checkpoint(folder *f, atomic_file *draft)
{
    status s = STATUS_OK;
    if (f->checkpoint_is_good && file_exists(f->files[FILE_CHECKPOINT]))
        s = file_duplicate(f->files[FILE_CHECKPOINT], f->files[FILE_PREVIOUS]);
    if (s == STATUS_OK)
        s = atomic_file_commit(draft);
    atomic_file_abandon(draft);
    f->checkpoint_is_good |= s == STATUS_OK;
    return s;
}

bool folder_status_is(const folder *f, const char *status_name)
{
    json_t *summary = json_load_file(f->files[FILE_SUMMARY], 0, NULL);
    const char *stated = json_string_value(json_object_get(summary, "status"));
    bool is = stated && strcmp(stated, status_name) == 0;
    json_decref(summary);
    for (size_t i = 0; i < FILE_PREVIOUS; i++)
        is &= file_exists(f->files[i]);
    return is;
}

void folder_release(folder *f)
{
    if (f->is_claimed)
        close(f->lock);
    f->is_claimed = false;
}
