/* The first reading of the data: what it is, and the statistics of its training rows.
 *
 * The table is cut into pieces by its size alone, and each rank reads some of them. Pieces are
 * merged in order, so the result has the same bits on any number of ranks. */
#pragma once

#include "base/random.h"
#include "data/dataset.h"
#include "data/statistics.h"
#include "model/scaling.h"

typedef enum { ROW_TRAINS, ROW_VALIDATES, ROW_UNLABELLED } row_role;

/* What some labelled row's targets were. */
enum { SAW_FRACTION, SAW_NON_BINARY, SAW_NOT_ONE_HOT, SIGHTINGS };

/* Statistics are of the values [inputs, targets, weight], after --transform. */
typedef struct {
    /* Set by the caller. */
    random_choice split; /* the validation rows */
    size_t input_count;  /* 0 if there is no featuriser to fit */
    scaling transforms;  /* of the inputs and targets */

    pool memory;
    size_t target_count, piece_count;
    uint64_t *piece_rows; /* training rows in each piece */
    uint64_t rows[3];     /* by row_role */
    uint64_t fingerprint; /* of the columns and every value */

    moments moments;
    double *least, *greatest;
    double *sample; /* [sample_rows][inputs], NaN where a chosen row does not train */
    size_t sample_rows;
    double *level_counts; /* for each level of each input category, in order */
    tally classes;        /* of a lone target's raw values, or of one-hot positions */
    double saw[SIGHTINGS];
} census;

/* Collective. */
status census_take(census *s, dataset *d, const progress *p);

range census_piece(const census *s, size_t piece);
row_role census_role(const census *s, const raw_rows *rows, size_t i);

/* 0 for a constant, and for nothing else. */
double census_deviation(const census *s, size_t value);

/* Where the weight is among the values. */
static inline size_t census_weight_index(const census *s)
{
    return s->input_count + s->target_count;
}

/* A hash of row `i` and its position. The sum of these identifies a table. */
uint64_t row_fingerprint(const schema *columns, const raw_rows *rows, size_t i);
void census_free(census *s);
