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

/* How much of the file has been read, from 0 to 1. */
double stream_fraction(const stream *s);

/* `s` may be NULL. */
void stream_close(stream *s);
