/* Memory pools and growing arrays. */
#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"

enum { MAPPED_FROM = HUGE_PAGE / 4 };

struct pool_block {
    struct pool_block *next;
    void *memory, *items;
    size_t size;
    size_t mapped; /* bytes, or 0 for a block from the heap */
};

static status out_of_memory(size_t count, size_t size)
{
    status_set_message("out of memory: could not allocate %.3g MB",
                       (double)count * (double)size / 1e6);
    errno = ENOMEM; /* for a caller whose parser says only that it failed */
    return STATUS_FAILED;
}

size_t pool_footprint(size_t bytes)
{
    return bytes >= MAPPED_FROM ? round_up(bytes, HUGE_PAGE) : bytes;
}

static void *block_map(struct pool_block *block, size_t bytes)
{
    size_t mapped = round_up(bytes, HUGE_PAGE) + HUGE_PAGE;
    char *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, mapped, MADV_HUGEPAGE);
    block->memory = memory;
    block->mapped = mapped;
    return memory + (HUGE_PAGE - (uintptr_t)memory % HUGE_PAGE) % HUGE_PAGE;
}

static void *block_take(struct pool_block *block, size_t bytes)
{
    if (posix_memalign(&block->memory, CACHE_LINE, size_max(bytes, 1)))
        return NULL;
    return memset(block->memory, 0, bytes);
}

status pool_allocate(pool *p, void *pointer, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return out_of_memory(count, size);
    if (p->only_measures && bytes >= MAPPED_FROM && size <= sizeof(double)) {
        static _Alignas(CACHE_LINE) const char nothing[CACHE_LINE];
        p->bytes += pool_footprint(bytes);
        memcpy(pointer, &(const void *){nothing}, sizeof(void *));
        return STATUS_OK;
    }
    struct pool_block *block = calloc(1, sizeof *block);
    if (!block)
        return out_of_memory(count, size);
    void *items = bytes >= MAPPED_FROM ? block_map(block, bytes) : block_take(block, bytes);
    if (!items) {
        free(block);
        return out_of_memory(count, size);
    }
    block->items = items;
    block->size = bytes;
    block->next = p->blocks;
    p->blocks = block;
    p->bytes += pool_footprint(bytes);
    memcpy(pointer, &items, sizeof items);
    return STATUS_OK;
}

status pool_format(pool *p, const char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *formatted = NULL;
    TRY(ALLOCATE(p, formatted, size));
    va_start(arguments, format);
    vsnprintf(formatted, size, format, arguments);
    va_end(arguments);
    *text = formatted;
    return STATUS_OK;
}

void pool_touch(const pool *p, size_t part, size_t parts)
{
    enum { PAGE = 4096 };
    for (const struct pool_block *b = p->blocks; b; b = b->next) {
        range mine = range_part(b->mapped ? b->size : 0, PAGE, part, parts);
        for (size_t at = mine.begin; at < mine.end; at += PAGE)
            __atomic_fetch_or((char *)b->items + at, 0, __ATOMIC_RELAXED);
    }
}

static void unlink_block(pool *p, struct pool_block **link)
{
    struct pool_block *block = *link;
    *link = block->next;
    p->bytes -= pool_footprint(block->size);
    if (block->mapped)
        munmap(block->memory, block->mapped);
    else
        free(block->memory);
    free(block);
}

void pool_release(pool *p, const void *items)
{
    struct pool_block **link = &p->blocks;
    while (*link && (*link)->items != items)
        link = &(*link)->next;
    if (*link)
        unlink_block(p, link);
}

void pool_free(pool *p)
{
    while (p->blocks)
        unlink_block(p, &p->blocks);
}

void memory_discard(void *bytes, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = (page - (uintptr_t)bytes % page) % page;
    if (size >= skipped + page)
        madvise((char *)bytes + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

status array_reserve(void *pointer, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return STATUS_OK;
    size_t grown = size_max(count, 2 * *capacity);
    void *items = NULL;
    memcpy(&items, pointer, sizeof items);
    items = reallocarray(items, grown, size);
    if (!items)
        return out_of_memory(grown, size);
    memcpy(pointer, &items, sizeof items);
    *capacity = grown;
    return STATUS_OK;
}

void memory_keep_no_spare(void)
{
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PAGE);
}
