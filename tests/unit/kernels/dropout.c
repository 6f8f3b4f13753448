/* drop. The statistical bounds are five standard deviations, on fixed seeds. */
#include "unit/bench.h"

enum { UNITS = 256, SAMPLES = 512, COUNT = UNITS * SAMPLES };

static uint32_t *any_keys(void)
{
    uint32_t *keys = bench_allocate(SAMPLES, sizeof *keys);
    for (size_t s = 0; s < SAMPLES; s++)
        keys[s] = (uint32_t)any_size(0, UINT32_MAX);
    return keys;
}

/* What dropout multiplies each of [units][samples] by. */
static float *factors(const kernels *table, dropout d, size_t units, size_t samples)
{
    float *value = any_floats(units * samples, 1, 1);
    table->drop((panel){value, units, samples}, any_floats(units * samples, 1, 1), &d);
    return value;
}

static void check_share(double hits, double trials, double chance)
{
    assert_near(hits / trials, chance, 5 * sqrt(chance * (1 - chance) / trials));
}

/* a[i] and b[i + distance] are dropped together by chance alone. No value is in two trials. */
static void check_independent(const float *a, const float *b, size_t distance, double chance)
{
    double both = 0, trials = 0;
    for (size_t i = 0; i + distance < COUNT; i++)
        if (distance == 0 || i / distance % 2 == 0) {
            both += a[i] == 0 && b[i + distance] == 0;
            trials++;
        }
    check_share(both, trials, chance * chance);
}

TEST(units_are_dropped_at_the_rate_and_the_rest_scaled)
{
    static const float chances[] = {0.01F, 0.1F, 0.5F, 0.9F, 0.99F};
    for (size_t c = 0; c < COUNT_OF(chances); c++) {
        bench_case("probability %g", chances[c]);
        const float *before = any_floats(COUNT, 1, 2), *slope_before = any_floats(COUNT, 1, 2);
        float *value = copy_floats(before, COUNT), *slope = copy_floats(slope_before, COUNT);
        k->drop((panel){value, UNITS, SAMPLES}, slope, &(dropout){any_keys(), 0, chances[c]});
        double dropped = 0;
        for (size_t i = 0; i < COUNT; i++) {
            double factor = value[i] == 0 ? 0 : 1 / (1 - (double)chances[c]);
            assert_close(value[i], before[i] * factor, 3e-7);
            assert_close(slope[i], slope_before[i] * factor, 3e-7);
            dropped += factor == 0;
        }
        check_share(dropped, COUNT, chances[c]);
    }
}

TEST(units_samples_and_layers_are_independent)
{
    bench_case("independence");
    const float chance = 0.3F;
    const uint32_t *keys = any_keys();
    const float *mask = factors(k, (dropout){keys, 0, chance}, UNITS, SAMPLES);
    for (size_t apart = 1; apart <= 16; apart++) {
        check_independent(mask, mask, apart, chance);
        check_independent(mask, mask, apart * SAMPLES, chance);
    }
    check_independent(mask, factors(k, (dropout){keys, 1 << 24, chance}, UNITS, SAMPLES), 0,
                      chance);
    for (size_t unit = 0; unit < UNITS; unit++) {
        double dropped = 0;
        for (size_t s = 0; s < SAMPLES; s++)
            dropped += mask[unit * SAMPLES + s] == 0;
        check_share(dropped, SAMPLES, chance);
    }
}

TEST(a_mask_depends_only_on_the_key_and_the_unit)
{
    bench_case("pieces");
    const uint32_t *keys = any_keys();
    const float *whole = factors(kernels_best(), (dropout){keys, 100, 0.5F}, 40, SAMPLES);
    for (size_t width = k->lanes; width <= k->tile_width; width *= 2) {
        const float *piece = factors(k, (dropout){keys + 3, 107, 0.5F}, 21, width);
        for (size_t unit = 0; unit < 21; unit++)
            assert_same_floats(piece + unit * width, whole + (7 + unit) * SAMPLES + 3, width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_are_dropped_at_the_rate_and_the_rest_scaled),
        cmocka_unit_test(units_samples_and_layers_are_independent),
        cmocka_unit_test(a_mask_depends_only_on_the_key_and_the_unit),
    };
    return bench_run(tests, COUNT_OF(tests));
}
