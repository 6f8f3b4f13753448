/* What the kernel tests share: each table in turn, seeded inputs, and comparison with doubles. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"
#include "unit/unit.h"

/* The table under test. */
extern const kernels *k;

/* Runs the tests on every table that this CPU runs or emulates, in the kernels' float mode. */
int bench_run(const struct CMUnitTest *tests, size_t count);

/* Starts a case: frees the last one's arrays, and names this one in any failure. */
void bench_case(const char *format, ...) PRINTF_LIKE(1, 2);

/* Seeded, and uniform from `low` to `high`, both included. */
size_t any_size(size_t low, size_t high);
float *any_floats(size_t count, double low, double high);

/* Room that lasts until the next case. */
void *bench_allocate(size_t count, size_t size);
float *copy_floats(const float *values, size_t count);

/* A matrix of values within +-1, and all the floats that it spans, gaps included. */
typedef struct {
    matrix view;
    size_t span;
} test_matrix;

/* In panels of `width` columns, or with MATRIX_UNCUT in padded rows. */
test_matrix any_matrix(size_t rows, size_t columns, size_t width);
test_matrix copy_matrix(test_matrix m);

/* A panel width that the table accepts for a matrix that vectors run along. */
size_t any_width(void);

/* The nearest bf16; a word made of two; and half 0 (the lower) or 1 of a word. */
float nearest_bf16(float x);
float word_of(float low, float high);
float half_of(float word, size_t half);

/* A NaN is near nothing. */
#define assert_near(actual, expected, tolerance) \
    bench_check(actual, expected, tolerance, #actual, __FILE__, __LINE__)
void bench_check(double actual, double expected, double tolerance, const char *what,
                 const char *file, int line);

/* Within `tolerance`, or that share of the expected value if it is above 1. */
#define assert_close(actual, expected, tolerance) \
    assert_near(actual, expected, fmax(1, fabs(expected)) * (tolerance))

#define assert_same_floats(a, b, count) assert_memory_equal(a, b, (count) * sizeof(float))
