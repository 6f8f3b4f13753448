/* Formats that ffnn does not read. Each is refused by name, with the way to convert it. */
#pragma once

#include "base/span.h"
#include "base/status.h"

enum { SIGNATURE_BYTES = 512 };

/* By a file's first SIGNATURE_BYTES, or all of a shorter one. They may hold NULs. */
status foreign_check_signature(const char *path, span start);

/* By the first line of a text that is no comment. */
status foreign_check_text(const char *path, span head);
