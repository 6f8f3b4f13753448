/* What the kernel tests share. */
#include "unit/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"

const kernels *k;

static char case_name[256];
static uint64_t draws;
static void *blocks[256];
static size_t block_count;

static void free_blocks(void)
{
    while (block_count)
        free(blocks[--block_count]);
}

static int run_on(const kernels *table, const char *prefix, const struct CMUnitTest *tests,
                  size_t count)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", prefix, isa_names[table->isa],
             table->native_bf16 ? " with bf16" : "");
    print_message("Kernels: %s\n", name);
    k = table;
    draws = 0;
    return _cmocka_run_group_tests(name, tests, count, NULL, NULL);
}

int bench_run(const struct CMUnitTest *tests, size_t count)
{
    int failures = 0;
    float_mode_enter();
    for (const kernels *const *table = kernel_tables; *table; table++)
        if (kernels_can_run(*table))
            failures += run_on(*table, "", tests, count);
#if defined(__x86_64__)
    extern const kernels emulated_avx512, emulated_avx512_bf16;
    failures += run_on(&emulated_avx512, "emulated ", tests, count);
    failures += run_on(&emulated_avx512_bf16, "emulated ", tests, count);
#endif
    free_blocks();
    return failures != 0;
}

void bench_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
    free_blocks();
}

/* Each array is a block of its exact size, so that AddressSanitizer sees a step past its end. */
void *bench_allocate(size_t count, size_t size)
{
    assert_true(block_count < COUNT_OF(blocks));
    return blocks[block_count++] = calloc(count, size);
}

size_t any_size(size_t low, size_t high)
{
    return low + random_below(0, draws++, high - low + 1);
}

float *any_floats(size_t count, double low, double high)
{
    float *values = bench_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(low + (high - low) * random_unit(0, draws++));
    return values;
}

float *copy_floats(const float *values, size_t count)
{
    return memcpy(bench_allocate(count, sizeof *values), values, count * sizeof *values);
}

test_matrix any_matrix(size_t rows, size_t columns, size_t width)
{
    size_t gap = PADDING * any_size(0, 2), stride = round_up(columns, PADDING) + gap;
    test_matrix m = {matrix_by_rows(NULL, stride), rows * stride};
    if (width != MATRIX_UNCUT) {
        m.view = (matrix){NULL, width, 1, width, rows * width + gap};
        m.span = divide_up(round_up(columns, k->lanes), width) * m.view.panel_stride;
    }
    m.view.data = any_floats(m.span, -1, 1);
    return m;
}

test_matrix copy_matrix(test_matrix m)
{
    m.view.data = copy_floats(m.view.data, m.span);
    return m;
}

size_t any_width(void)
{
    size_t width = k->lanes << any_size(0, 3);
    return width > size_max(k->tile_width, PADDING) ? MATRIX_UNCUT : width;
}

/* bf16 has 8 significant bits. */
float nearest_bf16(float x)
{
    int exponent = 0;
    double fraction = frexpf(x, &exponent);
    return (float)ldexp(nearbyint(ldexp(fraction, 8)), exponent - 8);
}

typedef union {
    float value;
    uint16_t halves[2];
} word_parts;

float word_of(float low, float high)
{
    word_parts lower = {nearest_bf16(low)}, word = {nearest_bf16(high)};
    word.halves[0] = lower.halves[1];
    return word.value;
}

float half_of(float word, size_t half)
{
    return (word_parts){.halves = {0, (word_parts){word}.halves[half]}}.value;
}

void bench_check(double actual, double expected, double tolerance, const char *what,
                 const char *file, int line)
{
    if (actual == expected || fabs(actual - expected) <= tolerance)
        return;
    print_error("%s: %s is %.9g, not %.9g +- %.2g\n", case_name, what, actual, expected, tolerance);
    _fail(file, line);
}
