/* One rank's training rows, encoded: the second reading of the data. */
#pragma once

#include "data/holdout.h"
#include "train/batches.h"
#include "train/census.h"

/* A row is its slots, its encoded targets and, if rows differ in weight, its weight. */
typedef struct {
    pool memory;
    float *values;
    size_t stride;
    bool weighted;
} shard;

static inline const float *shard_row(const shard *s, size_t row)
{
    return s->values + row * s->stride;
}

static inline float shard_weight(const shard *s, size_t row)
{
    return s->weighted ? shard_row(s, row)[s->stride - 1] : 1;
}

/* Reads the training rows `owned`, and the validation rows that lie among them. */
status shard_load(shard *s, holdout *validation, dataset *d, const census *v, range owned,
                  const progress *p);

/* Collective. Reads a whole file of labelled rows, and keeps this rank's share. */
status shard_load_holdout(holdout *h, const char *path, const data_options *options,
                          const progress *p, uint64_t *fingerprint, size_t *rows);
