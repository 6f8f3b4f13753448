/* From a raw row to the network's inputs, in two parts.
 *
 * Encoding gives compact floats, "slots", which a shard keeps:
 *     numbers (transformed, scaled, clipped) | cyclic parts of dates | codes of days and categories
 * Expanding, done for each batch, gives the inputs:
 *     numbers (imputed) | cyclic parts | missing indicators | bins | month and day |
 *     one-hot categories | embeddings
 * Booleans and dates count as numbers. Within each group the order is the columns'. */
#pragma once

#include "base/sizes.h"
#include "kernels/kernels.h"
#include "model/features/embedding.h"
#include "model/features/scaling.h"
#include "model/features/schema.h"

enum { DATE_PARTS = 6, MONTHS = 12, MONTH_DAYS = 31, MOST_BINS = 256, MOST_INPUTS = 1 << 24 };

/* A mean Gregorian year, a week and a day, in seconds. */
extern const double date_periods[DATE_PARTS / 2];

/* Consecutive raw values that are numbers. */
typedef struct {
    size_t value, slot, count;
} number_run;

/* One raw value that needs more than scaling. */
typedef struct {
    size_t value, slot;
    size_t input, count; /* the inputs that it makes */
    size_t table;        /* where its knots or its levels' codes start */
    size_t levels;       /* of a category */
    size_t first_row;    /* of its embeddings, in the network's table */
} encoding;

typedef struct {
    encoding *items;
    size_t count;
} encodings;

typedef struct {
    /* Fitted and stored. Arrays have one entry per raw value unless they say otherwise. */
    scaling scaling;
    bool soft_clip;
    double *fill;        /* the slot that stands in for a missing number */
    double *has_missing; /* whether training had missing values here */
    double *bin_count;
    double *knots;       /* bin_count + 1 rising slots for each value that has bins */
    double *level_codes; /* for each level of each category: its one-hot input or its
                            embedding, or -1 for none */
    double *other_code;  /* the same for a level that training did not see */
    double *missing_code;

    /* Parts that a model may lack. */
    bool bins_continue; /* the outer bins rise and fall without end */
    bool has_holds, has_calendars, has_embeddings, has_ranges;
    double *hold_low, *hold_high; /* what a scaled number is held between */
    double *has_calendar;         /* whether a date also gives its month and its day of the month */
    double *is_embedded;          /* whether a category is looked up, rather than one-hot */
    double *least, *greatest;     /* the range of the raw values in training */
    bool has_fill_values;
    double *fill_values; /* pairs: a raw value's index, and a number that marks it as missing */
    size_t fill_value_count;

    /* In a model of several networks: whether any of them had missing values here. Else NULL. */
    const double *may_be_missing;

    /* Set by featuriser_prepare. */
    size_t value_count, level_count, slot_count, input_count;
    size_t dense_count; /* slots that are inputs too */
    bool expands;       /* false if the slots are the inputs */
    number_run *runs;
    size_t run_count;
    encodings dates, indicators, binned, calendars, categories, embedded;
    size_t table_rows;
    double *markers; /* [marker_count][value_count]: numbers that mean missing; NaN for none */
    size_t marker_count;
    float *slot_fill;
    binning bins; /* `binned`, as the kernels take it */
} featuriser;

/* Allocates the stored arrays but `knots`, set to leave numbers as they are. */
status featuriser_allocate(featuriser *f, pool *memory, const columns *inputs);
status featuriser_prepare(featuriser *f, pool *memory, const schema *s);

enum { MOST_SLOT_RUNS = 3 };

/* Finds the slots that some values of one column decide, and returns how many runs they make. */
size_t featuriser_slots_of(const featuriser *f, range values, range slots[MOST_SLOT_RUNS]);

/* Whether a raw value is NaN, or a number that stands for that. */
bool featuriser_is_missing(const featuriser *f, size_t value, double raw);

/* The slot of one number that is already transformed. */
float featuriser_slot(const featuriser *f, size_t value, double transformed);

/* Returns how many values were unusable: infinite, outside their transform's range, too large for
 * a slot, or missing where training had none missing. They are imputed all the same. */
size_t featuriser_encode(const featuriser *f, const double *raw, float *slots);

/* The same for many rows, into slots[rows][stride], all of which it may overwrite. Raises each
 * row's entry in `unusable` to that row's count. */
void featuriser_encode_rows(const featuriser *f, const double *raw, size_t rows, float *slots,
                            size_t stride, uint32_t *unusable);

/* `table` has the embeddings, if there are any. PADDING floats after `inputs` may be overwritten.
 */
void featuriser_expand(const featuriser *f, const kernels *k, const float *slots,
                       const float *table, float *inputs);

/* The chain rule: from a gradient by the inputs to that by the raw row. */
void featuriser_differentiate(const featuriser *f, const double *raw, const float *slots,
                              const float *by_input, double *by_raw);

status featuriser_exchange(featuriser *f, archive *a, pool *memory, const schema *s);
