/* Where a process keeps its share of a conversion's rows until their place in the dataset is known:
 * temporary files beside the dataset. */
#pragma once

#include <stdio.h>

#include "base/progress.h"
#include "formats/hdf5/prepared.h"
#include "store/file.h"

/* Zeroed, it is closed. */
typedef struct {
    const char *output; /* the dataset's path */
    FILE *values;       /* already unlinked */
    FILE *texts;
    atomic_file text_file; /* `texts` is its draft, whose name lets the lead read it */
} spool;

status spool_open(spool *s, const char *output, size_t rank);

status spool_add_values(spool *s, const double *values, size_t count);

/* As table_writer_append_texts takes them. */
status spool_add_texts(spool *s, size_t column, span (*text_at)(void *context, size_t row),
                       void *context, size_t count);

/* Ends the adding, and goes back to the first value. */
status spool_rewind(spool *s);

status spool_read_values(spool *s, double *values, size_t count);

/* Appends the texts in any process's `text_file` to their columns' datasets. */
status spool_pass_texts(const char *path, table_writer *to, const prepared_column *stored,
                        const progress *p);

void spool_close(spool *s);
