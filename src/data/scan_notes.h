/* All that a scan found but the columns, kept so that the same files need no other scan. */
#pragma once

#include "data/schema_scan.h"

/* NULL if JSON cannot hold them. */
json_t *scan_notes_write(const schema_scan *s, size_t files);

status scan_notes_read(const json_t *notes, size_t files, schema_scan *s);
