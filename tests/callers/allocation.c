/* Calls of a few rows allocate nothing, and so start no thread. It counts glibc's allocations. */
#include "caller.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static size_t allocations;

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    allocations++;
    return !(*memory = __libc_memalign(alignment, size));
}

int main(int argc, char **argv)
{
    static problem p;
    static results r;
    CHECK(argc == 3);
    problem_load(&p, argv);
    CHECK(allocations > 0);
    allocations = 0;
    problem_solve(&p, 1, &r);
    problem_solve(&p, 8, &r);
    CHECK(allocations == 0);
    ffnn_model_free(p.model);
    return 0;
}
