/* Models and checkpoints on disk: named arrays and texts in an HDF5 file, each with a checksum.
 *
 * The same call writes an item to a new archive or reads it from an opened one, so a file's
 * layout is spelled out once. */
#pragma once

#include <stdbool.h>

#include "store/file.h"
#include "store/stamp.h"

typedef struct archive archive;

/* Writes a whole file through `write`, and leaves it as a draft in `*draft` to be committed. */
status archive_write(const char *path, const stamp *s, status (*write)(archive *, void *),
                     void *context, atomic_file *draft);

/* The same into bytes that belong to `memory`. Any thread may call this. */
status archive_write_image(const stamp *s, status (*write)(archive *, void *), void *context,
                           pool *memory, byte_buffer *image);

/* Lets several processes read a file that only one opens. Each item is passed on as it is read, so
 * none of them holds more than the arrays that it fills. */
typedef struct {
    bool receives; /* true in all but the one */
    status (*share)(void *context, void *bytes, size_t size);
    void *context;
} archive_relay;

typedef struct {
    bool (*understands)(const char *requirement);
    status (*read)(archive *, void *);
    void *context;
    const archive_relay *relay; /* or NULL */
    bool may_be_good;           /* set if the file is refused as unreadable, or for a newer ffnn */
} archive_reader;

/* Reads a file, if its stamp allows: from its bytes, or if `image` is NULL from `path`, which needs
 * store_start. A lack of memory is a failure, never a refusal. Any thread may call this, and HDF5's
 * settings stay as they were. */
status archive_read(const byte_buffer *image, const char *path, archive_reader *reader);

bool archive_is_writing(const archive *a);
const stamp *archive_stamp(const archive *a);
const char *archive_path(const archive *a);

/* Puts a group, such as "/members/3", before every name until archive_leave is given the result. */
size_t archive_enter(archive *a, const char *group);
void archive_leave(archive *a, size_t outer);

/* The refusal of a file whose contents are wrong. */
status archive_damaged(const archive *a, const char *format, ...) PRINTF_LIKE(2, 3);

/* Refuses a count of values that the file is too small to hold, before room is made for them. */
status archive_check_room(const archive *a, double values);

/* The length of a stored list of numbers, or 0 if there is no such list. */
size_t archive_length(archive *a, const char *name);

/* Reading refuses an item of another shape, and any value that is not finite. */
status archive_matrix(archive *a, const char *name, float *values, size_t rows, size_t columns,
                      size_t stride);
status archive_floats(archive *a, const char *name, float *values, size_t count);
status archive_doubles(archive *a, const char *name, double *values, size_t count);

/* A text that is read belongs to `p`. */
status archive_text(archive *a, const char *name, pool *p, const char **text);

/* The same for a text about the whole file, which may be NULL for none. It is an attribute, so that
 * files which differ only in this have the same datasets. It cannot be read through a relay. */
status archive_note(archive *a, const char *name, pool *p, const char **text);
