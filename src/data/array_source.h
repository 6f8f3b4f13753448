/* Raw rows that are already in memory, as a source. Nothing is copied, and nothing needs freeing.
 */
#pragma once

#include "data/row_source.h"

typedef struct {
    row_source source;
    const double *inputs, *targets, *weights, *keys;
    size_t next_row;
} array_source;

/* The arrays are as in `raw_rows`, and `weights` may be NULL. They and the schema must outlive the
 * source. Refuses a value that a raw row cannot hold. */
status array_source_start(array_source *a, const schema *columns, size_t rows, const double *inputs,
                          const double *targets, const double *weights);

/* The same for rows that another source gave, which need no check. */
array_source array_source_of(const schema *columns, size_t rows, const double *inputs,
                             const double *targets, const double *weights);

/* Gives each row a key for --split: its group, or its time. With --split unset, they are groups.
 * The name and the array must outlive the source. */
void array_source_set_keys(array_source *a, const char *name, const double *keys);
