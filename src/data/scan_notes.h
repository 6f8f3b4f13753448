/* What a scan found that a model's columns do not say, so that the same files need no other scan.
 */
#pragma once

#include "data/schema_scan.h"

/* NULL if JSON cannot hold them. */
json_t *scan_notes_write(const schema_scan *s, size_t files);

/* `s->schema` already has the model's columns. */
status scan_notes_read(const json_t *notes, size_t files, schema_scan *s);
