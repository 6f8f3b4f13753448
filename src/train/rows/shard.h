/* One rank's training rows, encoded, as steps find them: in memory, or in its cache file. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "train/rows/row_file.h"

/* From the fastest to the smallest. All give the same batches. */
typedef enum {
    SHARD_RESIDENT,
    SHARD_BY_WINDOW, /* a thread reads the next window while steps use this one */
    SHARD_BY_ROW     /* each step reads its own rows */
} residence;

typedef struct {
    size_t window; /* of the run, or SIZE_MAX for none */
    float *values;
    int error; /* the errno of reading it, or 0 */
} shard_window;

/* A zeroed shard is empty. */
typedef struct {
    pool memory;
    row_layout layout;
    residence residence;
    size_t rows;
    float *values; /* all rows, the current window's, or one for each stratum */
    float *room;   /* where rows are put while they are loaded, `room_rows` at a time */
    size_t room_rows;

    row_file file;
    shard_window current, next;
    pthread_t reader; /* of `next` */
    bool is_reading;
    atomic_int error; /* the errno of a row that a step could not read, or 0 */
} shard;

/* Rows have a weight if the data gives them one, or their classes do. Where the run `refits`, they
 * have two: one until then, which is zero for those that wait, and one from then on. */
row_layout shard_layout(const model *m, bool refits);

/* The memory that shard_allocate takes. */
size_t shard_bytes(const batch_order *b, const row_layout *layout, residence r);

/* `threads` threads get its pages from the kernel. */
status shard_allocate(shard *s, const batch_order *b, row_layout layout, residence r,
                      size_t threads, const progress *p);

/* Makes ready for a step, and lowers `*end` to the first step that needs another call. */
status shard_prepare(shard *s, size_t step, size_t *end);

const float *shard_fetch(shard *s, size_t stratum, size_t row);

/* The row that the batch order names for a stratum. It lasts for one step. */
static inline const float *shard_take(shard *s, size_t stratum, size_t row)
{
    return s->residence == SHARD_BY_ROW ? shard_fetch(s, stratum, row)
                                        : s->values + row * s->layout.stride;
}

/* After steps: fails if they lacked a row, in which case they must not be kept. */
status shard_check(const shard *s);

/* Copies any row, counted from the shard's first, into `layout.stride` floats. */
status shard_copy_row(const shard *s, size_t row, float *values);

/* Gives the rows that were waiting their weights. */
void shard_admit_all(shard *s);

void shard_free(shard *s);
