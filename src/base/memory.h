/* Memory pools: an object allocates from its pool and frees it all at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* A zeroed pool is empty. */
typedef struct {
    struct pool_block *blocks;
    size_t bytes; /* that it takes, once all that it holds is used */
    /* Set on an empty pool, to learn what some set-up code would take. Large arrays of numbers are
     * then counted and not made, so that code may fill in structs but no such array. */
    bool only_measures;
} pool;

/* Bytes that some pool owns, with a NUL after them. */
typedef struct {
    char *bytes;
    size_t size;
} byte_buffer;

/* Points `*(void **)pointer` at `count` zeroed items that start on a cache line. A large block
 * is mapped untouched, so each page lands on the NUMA node of the thread that first uses it. */
status pool_allocate(pool *p, void *pointer, size_t count, size_t size);
#define ALLOCATE(p, pointer, count) pool_allocate(p, &(pointer), count, sizeof *(pointer))

/* The memory that an allocation takes once it is used. A large one fills whole huge pages. */
size_t pool_footprint(size_t bytes);

/* printf into a string that the pool owns. */
status pool_format(pool *p, const char **text, const char *format, ...) PRINTF_LIKE(3, 4);

/* Gets the pages of one part of each large block from the kernel, on the calling thread's node. */
void pool_touch(const pool *p, size_t part, size_t parts);

/* Frees one allocation ahead of the rest. `items` may be NULL. */
void pool_release(pool *p, const void *items);
void pool_free(pool *p);

/* Gives the kernel back the whole pages among some bytes whose values are no longer needed. */
void memory_discard(void *bytes, size_t size);

/* Grows the malloc'ed array `*(void **)pointer`, by doubling, to hold `count` items. */
status array_reserve(void *pointer, size_t *capacity, size_t count, size_t size);
#define RESERVE(pointer, capacity, count) \
    array_reserve(&(pointer), &(capacity), count, sizeof *(pointer))

/* From now on, the whole process gives large blocks back to the kernel as they are freed. The heap
 * would keep them, which is faster, but makes the peak higher by an amount that cannot be planned.
 */
void memory_keep_no_spare(void);
