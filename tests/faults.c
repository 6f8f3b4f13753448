/* Makes chosen calls of ffnn_train go wrong. tests/jobs.py builds this and preloads it.
 *
 *   FAULT_CALL    one of the functions below
 *   FAULT_PATH    only calls whose path contains this
 *   FAULT_AFTER   how many such calls go right first
 *   FAULT_SIGNAL  the next call raises this signal, and then goes ahead
 *   FAULT_ERRNO   or else all later calls fail with this error */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text ? text : "";
}

static bool fails(const char *call, const char *path)
{
    static int calls;
    if (strcmp(call, setting("FAULT_CALL")) != 0 || !strstr(path, setting("FAULT_PATH")))
        return false;
    int overdue = calls++ - atoi(setting("FAULT_AFTER"));
    if (overdue == 0 && getenv("FAULT_SIGNAL"))
        raise(atoi(setting("FAULT_SIGNAL")));
    if (overdue < 0 || getenv("FAULT_SIGNAL"))
        return false;
    errno = atoi(setting("FAULT_ERRNO"));
    return true;
}

int rename(const char *from, const char *to)
{
    return fails("rename", to) ? -1 : REAL(rename)(from, to);
}

/* Every file that is written begins with this, on its draft. */
int unlink(const char *path)
{
    return fails("unlink", path) ? -1 : REAL(unlink)(path);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return fails("linkat", to) ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int fsync(int file)
{
    return fails("fsync", "") ? -1 : REAL(fsync)(file);
}

int lockf(int file, int operation, off_t length)
{
    return fails("lockf", "") ? -1 : REAL(lockf)(file, operation, length);
}

long __sysconf(int name);

/* The machine has FAULT_MEGABYTES of memory. A sanitizer calls this too early for dlsym. */
long sysconf(int name)
{
    return name == _SC_PHYS_PAGES && getenv("FAULT_MEGABYTES")
               ? atol(setting("FAULT_MEGABYTES")) * 1000000 / __sysconf(_SC_PAGESIZE)
               : __sysconf(name);
}

/* The path is the caller's, so that MPI's own allocations can be left alone. */
int posix_memalign(void **memory, size_t alignment, size_t size)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && fails("posix_memalign", caller.dli_fname))
        return ENOMEM;
    return REAL(posix_memalign)(memory, alignment, size);
}

/* Counts the sums of gradients. A failure is silent: this rank's copy of the sum is wrong. */
int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks)
{
    int result = PMPI_Allreduce(from, to, count, type, operation, ranks);
    if (type == MPI_FLOAT && fails("MPI_Allreduce", ""))
        for (int i = count / 2; i < count; i++)
            ((float *)to)[i] *= -1;
    return result;
}
