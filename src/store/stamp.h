/* What each of ffnn's own files says about itself, and whether this build can read it.
 * docs/formats.md has the rules for changing a format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef struct {
    const char *name;
    int version; /* the newest that this build reads */
} own_format;

extern const own_format dataset_format, example_format, predictions_format, model_format,
    checkpoint_format, settings_format, summary_format, sample_format, trials_format;

typedef struct {
    char format[32];
    int64_t version;
    char requirements[1024]; /* names, with spaces between: all that a reader must understand */
} stamp;

/* The stamp of a format's newest version, with no requirements. */
stamp stamp_of(const own_format *format);
bool stamp_is(const stamp *s, const own_format *format);

bool stamp_requires(const stamp *s, const char *name);

/* Adds a requirement, unless it is there. */
void stamp_require(stamp *s, const char *name);

/* Refuses a file that needs a newer ffnn: one of a later version, or with a requirement that
 * `understands` turns down. NULL understands none. */
status stamp_check(const stamp *s, bool (*understands)(const char *name), const char *path);
