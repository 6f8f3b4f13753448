/* One rank's training rows, encoded: the second reading of the data. */
#pragma once

#include "evaluate/holdout.h"
#include "train/rows/batch_order.h"
#include "train/rows/statistics.h"

/* A zeroed shard is empty. */
typedef struct {
    pool memory;
    row_layout layout;
    size_t rows;
    float *values;
    float *full_weights; /* [rows], where some wait at a weight of zero; or NULL */
} shard;

static inline const float *shard_row(const shard *s, size_t row)
{
    return s->values + row * s->layout.stride;
}

/* Rows have a weight if the data gives them one, or their classes do. */
row_layout shard_layout(const model *m);

/* Makes room for `rows` rows, and has `threads` threads get its pages from the kernel. If the run
 * `refits`, the rows have weights in any case. */
status shard_allocate(shard *s, const model *m, bool refits, size_t rows, size_t threads,
                      const progress *p);

/* Reads the training rows `owned`, and the validation rows `scored`. */
status shard_load(shard *s, holdout *validation, row_source *source, const statistics *v,
                  range owned, range scored, const progress *p);

/* Gives the rows that were waiting their weights. */
void shard_admit_all(shard *s);

/* What a source of held-out rows held, over all ranks. */
typedef struct {
    uint64_t fingerprint, rows; /* the rows that have a target */
    uint64_t new_labels;        /* those of them whose class the model lacks */
} held_out_totals;

/* Collective. Reads a whole source of held-out rows, and keeps this rank's share. */
status shard_load_holdout(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals);
