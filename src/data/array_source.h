/* Raw rows that are already in memory, as a source. Nothing is copied, and nothing needs freeing.
 */
#pragma once

#include "data/row_source.h"

typedef struct {
    row_source source;
    const double *inputs, *targets, *weights;
    size_t next_row;
} array_source;

/* The arrays are as in `raw_rows`, and `weights` may be NULL. They and the schema must outlive the
 * source. Refuses a value that a raw row cannot hold. */
status array_source_start(array_source *a, const schema *columns, size_t rows, const double *inputs,
                          const double *targets, const double *weights);
