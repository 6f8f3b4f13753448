/* A first look at a table: all of a small one, or stretches from all over a large one. The lead
 * reads it for all ranks, so what is concluded from it needs no further exchange. */
#pragma once

#include "cluster/communicator.h"
#include "data/row_source.h"

/* Zeroed, it is empty. */
typedef struct {
    pool memory;
    raw_rows rows; /* in the table's order, with no weights; `first` means nothing */
    bool is_whole; /* table */
} glimpse;

/* Collective. Rows of weight zero are passed over. A refusal is shared, and can be ignored. */
status glimpse_take(glimpse *g, row_source *source, communicator *ranks);
void glimpse_free(glimpse *g);

/* One value of each of a glimpse's rows. */
typedef struct {
    const double *first;
    size_t stride, count;
} series;

series glimpse_input(const glimpse *g, size_t value);
series glimpse_target(const glimpse *g, size_t value);
series glimpse_keys(const glimpse *g);

static inline double series_at(series s, size_t row)
{
    return s.first[row * s.stride];
}

/* Of the values that are not missing. */
typedef struct {
    size_t present, rises, falls; /* from one to the next */
    double least, greatest;
    bool is_whole; /* numbers, all of them */
} series_outline;

series_outline series_describe(series s);

typedef struct {
    double value;
    size_t row;
} ranked_row;

/* The rows that have a value, sorted by it, and equal ones by row. */
typedef struct {
    ranked_row *items;
    size_t count, distinct;
} ranking;

status series_rank(series s, pool *memory, ranking *r);
