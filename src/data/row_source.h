/* Where raw rows come from. Training and scoring read through this alone, so they work the same on
 * files (dataset.h) and on arrays in memory (array_source.h). One thread makes all calls. */
#pragma once

#include "formats/table/table.h"
#include "model/features/schema.h"

typedef struct row_source row_source;

/* Consecutive rows, owned by their source and valid until its next read. No value is infinite. */
typedef struct {
    size_t first, count;   /* first counts from 0, over the whole source */
    const double *inputs;  /* [count][inputs.width] */
    const double *targets; /* [count][targets.width], NaN where missing; NULL if not asked for */
    const double *weights; /* [count], never NaN; NULL if the data has none */
    const row_source *source;
    const double *keys; /* [count], of the column that --split names; NULL if there is none */
} raw_rows;

/* The first member of the struct that provides it. */
struct row_source {
    const char *name; /* for messages */
    const schema *schema;
    const char *weight_name; /* of the column of row weights, or NULL */
    size_t rows;             /* known only if it can seek */

    /* Reads on: up to `most` rows, and fewer where that suits the source. A count of 0 is the end.
     * After a seek, it may take `most` as all that is wanted, and fetch no more from its files. */
    status (*read)(row_source *s, size_t most, raw_rows *rows);
    /* Makes the next read start at this row. NULL if the rows can only be read once, in order. */
    void (*seek)(row_source *s, size_t row);
    /* Where a user would look for row `i` of those just read. It may change the status message. */
    place_text (*place)(const raw_rows *rows, size_t i);

    const char *key_name; /* of the column that gives the rows' keys, or NULL */
    bool keys_are_folds;  /* each row's key is its fold, which was found before */
    bool is_divided;      /* it cannot seek, but gives each rank rows of its own */

    /* Until it is called with NULL, reads need give only these of the inputs, and a seek must come
     * first. NULL for a source that would gain nothing. */
    void (*narrow)(row_source *s, const range *inputs);
};

/* Puts the place of row `i` before the message of a refusal of it. */
status raw_rows_blame(const raw_rows *rows, size_t i, status refusal);

/* For a row that cannot be read again, and so is known only by its number. */
place_text row_source_number(const char *name, size_t row);
place_text raw_rows_number(const raw_rows *rows, size_t i);

/* The place of any row of a source that can seek, which it reads again. */
place_text row_source_place(row_source *s, size_t row);

/* A hash of row `i` and its position. The sum of these identifies a source's rows. */
uint64_t raw_rows_fingerprint(const raw_rows *rows, size_t i);
