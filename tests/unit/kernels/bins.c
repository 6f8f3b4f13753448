/* expand_bins. */
#include "unit/bench.h"

static float expected_bin(const binning *b, size_t knot, float x, bool is_first, bool is_last)
{
    float rise = (x - b->start[knot]) * b->factor[knot];
    if (isnan(rise) || (rise < 0 && !(b->continues && is_first)))
        return -0.5F;
    return rise > 1 && !(b->continues && is_last) ? 0.5F : rise - 0.5F;
}

static void check_bins(size_t bins, bool continues)
{
    bench_case("%zu bins, continuing %d", bins, continues);
    binned_number numbers[] = {{3, (uint32_t)bins}, {0, 2}, {1, (uint32_t)bins}};
    size_t total = 2 * bins + 2, knots = total + COUNT_OF(numbers) + PADDING;
    const binning b = {numbers, COUNT_OF(numbers), any_floats(knots, -1, 1),
                       any_floats(knots, 0.1, 3), continues};
    float *x = any_floats(4, -4, 4), *found = any_floats(total + PADDING + 1, 9, 9);
    b.start[bins + 1] = x[0]; /* the number sits on a bin of no width */
    b.factor[bins + 1] = INFINITY;
    k->expand_bins(found, x, &b);
    for (size_t n = 0, at = 0; n < b.count; n++)
        for (size_t i = 0; i < numbers[n].bins; i++, at++)
            assert_near(
                found[at],
                expected_bin(&b, at + n, x[numbers[n].place], i == 0, i + 1 == numbers[n].bins), 0);
    assert_near(found[total + PADDING], 9, 0);
}

TEST(each_bin_is_a_ramp_and_the_outer_ones_may_continue)
{
    for (size_t bins = 1; bins <= 3 * k->lanes + 1; bins++)
        for (int repeat = 0; repeat < 16; repeat++)
            check_bins(bins, repeat % 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bin_is_a_ramp_and_the_outer_ones_may_continue),
    };
    return bench_run(tests, COUNT_OF(tests));
}
