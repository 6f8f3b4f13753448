/* loss, with its gradient against finite differences of the formula. */
#include "unit/bench.h"
#include "unit/formulas.h"

enum { MOST_OUTPUTS = 11 };

static const objective objectives[] = {
    {LOSS_CROSS_ENTROPY, ACTIVATION_SOFTMAX, 0, .smoothing = 0},
    {LOSS_CROSS_ENTROPY, ACTIVATION_SOFTMAX, 0, .smoothing = 0.125F},
    {LOSS_CROSS_ENTROPY, ACTIVATION_SIGMOID, 0, .smoothing = 0},
    {LOSS_CROSS_ENTROPY, ACTIVATION_SIGMOID, 0, .smoothing = 0.125F},
    {LOSS_MSE, ACTIVATION_IDENTITY, 0, .smoothing = 0},
    {LOSS_MSE, ACTIVATION_SIGMOID, 0, .smoothing = 0},
    {LOSS_MSE, ACTIVATION_TANH, 0, .smoothing = 0},
    {LOSS_MSE, ACTIVATION_SOFTPLUS, 0, .smoothing = 0},
    {LOSS_MAE, ACTIVATION_IDENTITY, 0, .smoothing = 0},
    {LOSS_MAE, ACTIVATION_TANH, 0, .smoothing = 0},
    {LOSS_HUBER, ACTIVATION_IDENTITY, 0, .smoothing = 0},
    {LOSS_HUBER, ACTIVATION_SOFTPLUS, 0, .smoothing = 0},
    {LOSS_POISSON, ACTIVATION_EXP, 0, .smoothing = 0},
    {LOSS_POISSON, ACTIVATION_SOFTPLUS, 0, .smoothing = 0},
    {LOSS_POISSON, ACTIVATION_SIGMOID, 0, .smoothing = 0},
    {LOSS_QUANTILE, ACTIVATION_IDENTITY, 0.875F, .smoothing = 0},
    {LOSS_QUANTILE, ACTIVATION_SIGMOID, 0.25F, .smoothing = 0},
};

static double loss_slope(const objective *o, double *z, const double *targets, size_t outputs,
                         size_t by)
{
    const double step = 1e-7, at = z[by];
    z[by] = at + step;
    double above = loss_formula(o, z, targets, outputs);
    z[by] = at - step;
    double below = loss_formula(o, z, targets, outputs);
    z[by] = at;
    return (above - below) / (2 * step);
}

static void check_loss(const objective *o, size_t outputs, size_t width, double reach)
{
    bench_case("objective %td, %zu x %zu within %g", o - objectives, outputs, width, reach);
    const float *z = any_floats(outputs * width, -reach, reach);
    float *gradient = copy_floats(z, outputs * width), *targets = any_floats(outputs * width, 0, 1);
    float *weights = any_floats(width, -1, 2), *losses = any_floats(width, 9, 9);
    weights[1] = 0;
    for (size_t s = 0; o->output == ACTIVATION_SOFTMAX && s < width; s++)
        targets[s] = (float)any_size(0, outputs - 1);
    k->loss(o, (panel){gradient, outputs, width}, targets, weights, losses);
    for (size_t s = 0; s < width; s++) {
        double sample[MOST_OUTPUTS], truth[MOST_OUTPUTS];
        for (size_t i = 0; i < outputs; i++) {
            sample[i] = z[i * width + s];
            truth[i] = targets[i * width + s];
        }
        assert_close(losses[s], weights[s] * loss_formula(o, sample, truth, outputs), 6e-7 * reach);
        for (size_t i = 0; i < outputs; i++)
            assert_close(gradient[i * width + s],
                         weights[s] * loss_slope(o, sample, truth, outputs, i), 2e-6);
    }
}

TEST(losses_and_gradients_match_the_formulas)
{
    for (const objective *o = objectives; o < objectives + COUNT_OF(objectives); o++)
        for (size_t width = k->lanes; width <= k->tile_width; width *= 2)
            for (size_t outputs = 1; outputs <= MOST_OUTPUTS; outputs += 2)
                check_loss(o, outputs, width, 3);
}

TEST(cross_entropy_survives_confident_mistakes)
{
    for (const objective *o = objectives; o->loss == LOSS_CROSS_ENTROPY; o++)
        check_loss(o, 5, k->tile_width, 200);
}

/* A sample has two targets, of which the second may be missing. */
static double gaussian_formula(const objective *o, const double *z, const float *targets)
{
    double total = 0;
    for (size_t i = 0; i < 2; i++) {
        double sigma = log1p(exp(NOISE_GAIN * z[2 + i])) + LEAST_NOISE,
               target = targets[i * PADDING];
        if (!isnan(target))
            total += o->weights[i] * (sigma + output_loss_formula(o, z[i], target) / sigma);
    }
    return total / 2;
}

TEST(the_gaussian_loss_takes_weights_and_passes_over_a_missing_target)
{
    const objective o = {LOSS_GAUSSIAN, ACTIVATION_TANH, .weights = (double[]){0.5, 1.5}};
    const size_t count = 4 * (size_t)PADDING;
    const float *z = any_floats(count, -0.3, 1);
    float *gradient = copy_floats(z, count), *targets = any_floats(count / 2, 0, 1);
    float *weights = any_floats(PADDING, -1, 2), losses[PADDING];
    weights[1] = 0;
    targets[PADDING + 2] = NAN;
    k->loss(&o, (panel){gradient, 4, PADDING}, targets, weights, losses);
    for (size_t at = 0; at < count; at++) {
        size_t s = at % PADDING;
        double sample[4], sides[2];
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < 4; i++)
                sample[i] = z[i * PADDING + s] + (i == at / PADDING ? (side - 0.5) * 1e-6 : 0);
            sides[side] = weights[s] * gaussian_formula(&o, sample, targets + s);
        }
        assert_close(losses[s], (sides[0] + sides[1]) / 2, 1e-5);
        assert_close(gradient[at], (sides[1] - sides[0]) / 1e-6, 1e-5);
    }
}

TEST(a_nan_shows_in_the_loss_unless_its_row_has_no_weight)
{
    for (const objective *o = objectives; o < objectives + COUNT_OF(objectives); o++) {
        float z[2][PADDING] = {{NAN, 0, NAN}, {0, NAN}}, losses[PADDING];
        const float targets[2 * PADDING] = {0}, weights[PADDING] = {1, 1, 0, 1};
        k->loss(o, (panel){(float *)z, 2, PADDING}, targets, weights, losses);
        assert_true(isnan(losses[0]) && isnan(losses[1]) && losses[2] == 0 && isfinite(losses[3]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losses_and_gradients_match_the_formulas),
        cmocka_unit_test(cross_entropy_survives_confident_mistakes),
        cmocka_unit_test(the_gaussian_loss_takes_weights_and_passes_over_a_missing_target),
        cmocka_unit_test(a_nan_shows_in_the_loss_unless_its_row_has_no_weight),
    };
    return bench_run(tests, COUNT_OF(tests));
}
