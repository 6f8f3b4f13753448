/* The first reading of the data: what it is, and the statistics of its training rows.
 *
 * The table is cut into segments by its size alone, and each rank reads some of them. Segments are
 * merged in order, so the result has the same bits on any number of ranks. */
#pragma once

#include "base/progress.h"
#include "cluster/communicator.h"
#include "train/rows/census.h"
#include "train/rows/draw.h"
#include "train/rows/moments.h"
#include "train/rows/split.h"

/* What some labelled row's targets were. */
enum { SAW_FRACTION, SAW_NON_BINARY, SAW_NOT_ONE_HOT, SIGHTINGS };

/* Statistics are of the values [inputs, targets, weight], after --transform. */
typedef struct {
    /* Set by the caller. */
    split split;
    size_t input_count; /* 0 if there is no featuriser to fit */
    scaling transforms; /* of the inputs and targets */
    draw drawn;         /* if it is begun, this rank's rows are offered to it */

    pool memory;
    size_t row_count, target_count, segment_count;
    uint64_t *segment_rows, *segment_validation_rows; /* in each segment */
    uint64_t rows[ROW_ROLES]; /* those that validate and are then learnt count as both */
    uint64_t weightless_rows; /* among the unlabelled */
    uint64_t fingerprint;     /* of the columns and every value */

    moments moments;
    double *least, *greatest;
    double *least_validated, *greatest_validated; /* among the validation rows */
    double *quantile_rows; /* [quantile_row_count][inputs]: rows drawn at random, NaN for one that
                              does not train */
    double *quantile_targets; /* [quantile_row_count][targets]: those of the same rows */
    size_t quantile_row_count;
    double *level_counts; /* for each level of each input category, in order */
    size_t level_count;
    tally classes;    /* of a lone target's raw values, or of one-hot positions */
    tally class_rows; /* the same, counting each labelled row once */
    census census;    /* of the labelled rows */
    double saw[SIGHTINGS];
} statistics;

/* Collective. `threads` came from threads_available. */
status statistics_gather(statistics *s, row_source *source, communicator *ranks, size_t threads,
                         const progress *p);

/* The arrays of values and of segments, once their lengths are set. Gathering does this itself. */
status statistics_allocate(statistics *s);

/* Mixes the columns' names, widths and levels into a hash. */
uint64_t statistics_hash_columns(uint64_t hash, const schema *s);

range statistics_segment(const statistics *s, size_t segment);

/* 0 for a constant, and for nothing else. */
double statistics_deviation(const statistics *s, size_t value);

/* The most deviations that any input of a training row lies from its mean. */
double statistics_farthest_input(const statistics *s);

/* Where the weight is among the values. */
static inline size_t statistics_weight_index(const statistics *s)
{
    return s->input_count + s->target_count;
}

/* An input or a target of one of the quantile rows. */
static inline double *statistics_sampled(const statistics *s, size_t row, size_t value)
{
    return value < s->input_count
               ? &s->quantile_rows[row * s->input_count + value]
               : &s->quantile_targets[row * s->target_count + value - s->input_count];
}

void statistics_free(statistics *s);
