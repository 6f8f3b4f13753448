/* activate and activate_output. */
#include "unit/bench.h"
#include "unit/formulas.h"

/* The step is relative, so that it never crosses the kink at 0. */
static double slope_formula(activation a, double z)
{
    double step = fmin(fabs(z) / 2, 1e-6 * fmax(1, fabs(z)));
    return (activation_formula(a, z + step) - activation_formula(a, z - step)) / (2 * step);
}

static void check_activation(activation a, size_t count, double reach)
{
    bench_case("activation %d, %zu values within %g", a, count, reach);
    size_t padded = round_up(count, k->lanes);
    const float *z = any_floats(padded, -reach, reach);
    float *value = copy_floats(z, padded), *alone = copy_floats(z, padded);
    float *slope = any_floats(padded, 9, 9);
    k->activate(a, value, slope, count);
    k->activate(a, alone, NULL, count);
    assert_same_floats(value, alone, padded);
    for (size_t i = 0; i < count; i++) {
        assert_close(value[i], activation_formula(a, z[i]), 6e-7);
        assert_close(slope[i], slope_formula(a, z[i]), 1e-6);
    }
}

TEST(values_and_slopes_match_the_formulas)
{
    for (activation a = 0; a < ACTIVATION_SOFTMAX; a++) {
        for (size_t count = 1; count <= 2 * k->lanes + 1; count++)
            check_activation(a, count, 3);
        static const double reaches[] = {0.1, 2, 10, 87, 1e4, 1e30};
        for (size_t i = 0; i < COUNT_OF(reaches); i++)
            if (a != ACTIVATION_EXP || reaches[i] < 88)
                check_activation(a, 2000, reaches[i]);
    }
}

static void check_relative_error(activation a, double low, double high)
{
    enum { COUNT = 512 };
    bench_case("activation %d from %g to %g", a, low, high);
    const float *z = any_floats(COUNT, low, high);
    float *value = copy_floats(z, COUNT);
    k->activate(a, value, NULL, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(value[i] / activation_formula(a, z[i]), 1, 6e-7);
}

TEST(small_results_keep_their_digits)
{
    check_relative_error(ACTIVATION_TANH, -1e-20, 1e-20);
    check_relative_error(ACTIVATION_TANH, -1e-3, 1e-3);
    check_relative_error(ACTIVATION_SIGMOID, -80, 0);
    check_relative_error(ACTIVATION_SOFTPLUS, -80, 0);
    check_relative_error(ACTIVATION_EXP, -80, 0);
}

TEST(relu_has_no_slope_at_zero)
{
    float value[PADDING] = {0}, slope[PADDING] = {1};
    k->activate(ACTIVATION_RELU, value, slope, PADDING);
    assert_true(value[0] == 0 && slope[0] == 0);
}

TEST(divergence_cannot_hide)
{
    for (activation a = 0; a <= ACTIVATION_SOFTMAX; a++) {
        float z[2 * PADDING] = {NAN, -NAN, 100};
        k->activate_output(a, (panel){z, 2, PADDING});
        assert_true(isnan(z[0]) && isnan(z[1]) && isfinite(z[3]));
        assert_true(a == ACTIVATION_EXP ? isinf(z[2]) : isfinite(z[2]));
    }
}

static void check_output(activation a, size_t outputs, size_t width, double reach)
{
    bench_case("output %d, %zu x %zu within %g", a, outputs, width, reach);
    const float *z = any_floats(outputs * width, -reach, reach);
    float *value = copy_floats(z, outputs * width);
    double *sample = bench_allocate(outputs, sizeof *sample);
    k->activate_output(a, (panel){value, outputs, width});
    for (size_t s = 0; s < width; s++) {
        for (size_t i = 0; i < outputs; i++)
            sample[i] = z[i * width + s];
        double log_total = log_sum_exp(sample, outputs);
        for (size_t i = 0; i < outputs; i++)
            assert_close(value[i * width + s],
                         a == ACTIVATION_SOFTMAX ? exp(sample[i] - log_total)
                                                 : activation_formula(a, sample[i]),
                         1e-6);
    }
}

TEST(output_layers_match_the_formulas)
{
    for (size_t width = k->lanes; width <= k->tile_width; width *= 2)
        for (size_t outputs = 1; outputs <= 12; outputs++) {
            check_output(ACTIVATION_SIGMOID, outputs, width, 5);
            check_output(ACTIVATION_SOFTMAX, outputs, width, 5);
            check_output(ACTIVATION_SOFTMAX, outputs, width, 1000);
        }
    check_output(ACTIVATION_SOFTMAX, 1000, k->lanes, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_and_slopes_match_the_formulas),
        cmocka_unit_test(small_results_keep_their_digits),
        cmocka_unit_test(relu_has_no_slope_at_zero),
        cmocka_unit_test(divergence_cannot_hide),
        cmocka_unit_test(output_layers_match_the_formulas),
    };
    return bench_run(tests, COUNT_OF(tests));
}
