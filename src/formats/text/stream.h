/* The bytes of a file or a pipe, plain or gzip, decoded to UTF-8 if an encoding is given. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/span.h"
#include "base/status.h"

typedef struct stream stream;

/* `encoding` may be NULL. The stream needs closing whatever happens. */
status stream_open(const char *path, const char *encoding, stream **opened);

/* Starts to decode a stream that had no encoding, from the `returned` bytes, which it gave last. */
status stream_decode(stream *s, const char *encoding, span returned);

/* Reads up to `most` bytes, at least 4. A count of 0 is the end. */
status stream_read(stream *s, char *bytes, size_t most, size_t *count);

/* Whether it gives an ordinary file's own bytes, which the next two need. */
bool stream_can_seek(const stream *s);

/* Goes on from this byte. At least the first 4 KB must have been read. */
status stream_seek(stream *s, size_t byte);

/* Makes the stream end before this byte, which is past those 4 KB; or with 0, at the file's end. */
void stream_end_at(stream *s, size_t byte);

/* The bytes that have been taken from the file. */
size_t stream_position(const stream *s);

/* How much of the file has been read, from 0 to 1. */
double stream_fraction(const stream *s);

/* `s` may be NULL. */
void stream_close(stream *s);
