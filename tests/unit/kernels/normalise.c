/* normalise, and normalise_backward against finite differences of the formula. */
#include "unit/bench.h"

enum { MOST_FEATURES = 37 };

static void layer_norm_formula(const double *z, size_t features, const layer_norm *n, double *out)
{
    double mean = 0, variance = 0;
    for (size_t f = 0; f < features; f++)
        mean += z[f] / (double)features;
    for (size_t f = 0; f < features; f++)
        variance += pow(z[f] - mean, 2) / (double)features;
    for (size_t f = 0; f < features; f++)
        out[f] = (z[f] - mean) / sqrt(variance + 1e-5) * n->gain[f] + n->shift[f];
}

/* The derivative by z[by] of the outputs' sum, weighted by one sample's column of `delta`. */
static double slope_formula(double *z, size_t by, const layer_norm *n, panel delta)
{
    const double step = 1e-7, at = z[by];
    double above[MOST_FEATURES], below[MOST_FEATURES], slope = 0;
    z[by] = at + step;
    layer_norm_formula(z, delta.features, n, above);
    z[by] = at - step;
    layer_norm_formula(z, delta.features, n, below);
    z[by] = at;
    for (size_t f = 0; f < delta.features; f++)
        slope += delta.value[f * delta.width] * (above[f] - below[f]) / (2 * step);
    return slope;
}

static void check_layer_norm(size_t features, size_t width, double low, double high)
{
    bench_case("%zu x %zu from %g to %g", features, width, low, high);
    size_t count = features * width;
    const float *z = any_floats(count, low, high);
    float *out = copy_floats(z, count), *delta = any_floats(count, -1, 1);
    float *back = copy_floats(delta, count), *kept = any_floats(count, 9, 9);
    layer_norm n = {any_floats(count, 9, 9), any_floats(width, 9, 9), any_floats(features, -2, 2),
                    any_floats(features, -1, 1)};
    k->normalise((panel){out, features, width}, &n);
    k->normalise_backward((panel){back, features, width}, kept, &n);
    assert_same_floats(kept, delta, count);
    for (size_t s = 0; s < width; s++) {
        double sample[MOST_FEATURES], expected[MOST_FEATURES];
        for (size_t f = 0; f < features; f++)
            sample[f] = z[f * width + s];
        layer_norm_formula(sample, features, &n, expected);
        /* The mean's rounding grows with the values, and is divided by their deviation. */
        double inverse = n.inverse_deviation[s], tolerance = 1e-6 * (1 + high * inverse);
        for (size_t f = 0; f < features; f++) {
            assert_near(out[f * width + s], expected[f], tolerance);
            assert_near(back[f * width + s],
                        slope_formula(sample, f, &n, (panel){delta + s, features, width}),
                        tolerance * inverse);
        }
    }
}

TEST(layer_norm_matches_the_formula)
{
    for (size_t features = 1; features <= MOST_FEATURES; features += features < 10 ? 1 : 9)
        for (size_t width = k->lanes; width <= k->tile_width; width *= 2) {
            check_layer_norm(features, width, -2, 2);
            check_layer_norm(features, width, -1e-3, 1e-3); /* where epsilon counts */
            check_layer_norm(features, width, 1000, 1004);  /* where E[z^2] - E[z]^2 would fail */
        }
}

TEST(a_nan_spoils_its_own_sample)
{
    float z[2][PADDING] = {{NAN}}, normal[2 * PADDING], inverse[PADDING];
    const float ones[] = {1, 1};
    k->normalise((panel){(float *)z, 2, PADDING}, &(layer_norm){normal, inverse, ones, ones});
    assert_true(isnan(z[0][0]) && isnan(z[1][0]) && z[0][1] == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layer_norm_matches_the_formula),
        cmocka_unit_test(a_nan_spoils_its_own_sample),
    };
    return bench_run(tests, COUNT_OF(tests));
}
