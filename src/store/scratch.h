/* Files that stand in for memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/uio.h>

#include "base/status.h"

/* The bytes that are free where this folder is, or would be if it were made. */
double scratch_room(const char *folder);

/* These return false, with errno set, unless they did all of it. */

/* Makes a file this long, and has the disk promise the room where it can. */
bool scratch_extend(int file, size_t size);

/* Moves pieces of memory to or from one run of a file's bytes. It uses up `pieces`. */
bool scratch_move(int file, bool writes, size_t offset, struct iovec *pieces, size_t count);

static inline bool scratch_move_one(int file, bool writes, size_t offset, void *bytes, size_t size)
{
    return scratch_move(file, writes, offset, &(struct iovec){bytes, size}, 1);
}

/* Whether the system's cache holds all of some bytes of a file, or cannot say. */
bool scratch_is_cached(int file, size_t offset, size_t size);

/* Reads most of the bytes through `direct`, which is the same file opened with O_DIRECT. That takes
 * far less of a CPU than filling the system's cache. */
bool scratch_read_past_cache(int file, int direct, size_t offset, void *bytes, size_t size);

/* A growing array, on the heap or in a mapped file that has no name. Zeroed, it is empty. */
typedef struct {
    void *bytes;
    size_t capacity;
    bool is_mapped;
    int file;
} scratch_array;

/* With a `folder`, the array moves to a file there, or in the nearest existing one above it. */
status scratch_array_reserve(scratch_array *a, size_t size, const char *folder);

/* Takes a mapped array's pages out of this process's memory, until they are touched again. */
void scratch_array_rest(const scratch_array *a);
void scratch_array_free(scratch_array *a);
