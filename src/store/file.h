/* Files that are replaced whole or not at all: write a draft, fsync, rename, fsync the folder. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"
#include "base/progress.h"

typedef struct {
    char path[PATH_MAX];  /* where the file belongs */
    char draft[PATH_MAX]; /* where to write it meanwhile; empty once it is gone */
} atomic_file;

/* Creates the empty draft beside `path`, which shows that the folder can be written. */
status atomic_file_begin(atomic_file *f, const char *path);

/* Puts the written and closed draft in place, durably. Whatever fails, the old file is intact. */
status atomic_file_commit(atomic_file *f);

/* Removes the draft, if there still is one. */
void atomic_file_abandon(atomic_file *f);

/* For a program that writes one file at a time: keeps the name of each new draft, so that a signal
 * handler can remove it with the second function. */
void atomic_file_track(void);
void atomic_file_remove_tracked(void);

/* Removes the drafts that killed processes left of files that the caller alone writes: those in
 * `folder` whose names start with `prefix`. */
void atomic_file_sweep(const char *folder, const char *prefix);

/* Makes a folder and those above it, unless they exist. On a failure it sets errno. */
bool file_make_folders(const char *path);

/* Replaces a file with these bytes. */
status file_write(const char *path, const void *bytes, size_t size);

/* Both refuse what is not an ordinary file that can be read. */
status file_size(const char *path, size_t *size);
status file_read(pool *p, const char *path, byte_buffer *image);

/* Replaces `to` with the contents of `from`, which stays where it is. */
status file_duplicate(const char *from, const char *to);

/* Mixes in what changes whenever a file does, without reading it: its size and its times.
 * If the file has only just changed, it waits until another change would show. */
uint64_t file_stamp(uint64_t hash, const char *path);

/* Whether both paths exist and lead to one file, by whatever links. */
bool file_same(const char *a, const char *b);
bool file_exists(const char *path);
bool file_is_folder(const char *path);

/* Whether it is a pipe, a terminal or the like, which can be read only once. */
bool file_is_stream(const char *path);
