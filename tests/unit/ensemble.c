/* A model of several networks: what it predicts, and what is left of it after a trip to bytes. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "data/array_source.h"
#include "evaluate/coverage.h"
#include "learn/train.h"
#include "model/ensemble.h"
#include "predict/predictor.h"
#include "unit/unit.h"

enum { ROWS = 2500, TRAINING_ROWS = 300, INPUTS = 2, OUTPUTS = 2, VALUES = ROWS * OUTPUTS };
enum { MEMBERS = 4 };

static const schema x_and_y = {
    .inputs = {(column[]){{"x", COLUMN_NUMBER, .width = INPUTS}}, 1, .width = INPUTS},
    .targets = {(column[]){{"y", COLUMN_NUMBER, .width = OUTPUTS}}, 1, .width = OUTPUTS}};

static const char *const member_options[MEMBERS] = {
    "{\"hidden\": \"8\", \"loss\": \"gaussian\", \"epochs\": 3, \"trials\": \"off\"}",
    "{\"hidden\": \"20,9\", \"loss\": \"huber\", \"bins\": 0, \"epochs\": 3, \"trials\": \"off\"}",
    "{\"hidden\": \"12\", \"layer-norm\": true, \"epochs\": 3, \"trials\": \"off\"}",
    "{\"hidden\": \"5\", \"loss\": \"gaussian\", \"epochs\": 3, \"trials\": \"off\"}"};
static const double shares[MEMBERS] = {0.2, 0.5, 0.3, 0},
                    noise_shares[MEMBERS] = {0.25, 0, 0, 0.75};

/* Member i sees inputs from 0 to i + 1, and only the third sees one missing. */
static model train_member(size_t i)
{
    static double x[TRAINING_ROWS][INPUTS], y[TRAINING_ROWS][OUTPUTS];
    for (size_t row = 0; row < TRAINING_ROWS; row++) {
        x[row][0] = (double)(i + 1) * random_unit(i, 2 * row);
        x[row][1] = (double)(i + 1) * random_unit(i, 2 * row + 1);
        y[row][0] = x[row][0] + x[row][1];
        y[row][1] = 100 * x[row][0] * x[row][1];
        x[row][1] = i == 2 && row % 10 == 0 ? NAN : x[row][1];
    }
    settings given = {0};
    json_t *options = json_loads(member_options[i], 0, NULL);
    communicator alone = communicator_alone((stop_source){0});
    array_source rows;
    trained result = {0};
    assert_int_equal(settings_suggest_json(&given, options), STATUS_OK);
    assert_int_equal(array_source_start(&rows, &x_and_y, TRAINING_ROWS, x[0], y[0], NULL), 0);
    assert_int_equal(
        train_model(&(problem){.rows = &rows.source}, &given, &alone, &(train_extras){0}, &result),
        0);
    model m = result.model;
    result.model = (model){0};
    trained_free(&result);
    json_decref(options);
    settings_free(&given);
    return m;
}

static size_t run(const model *m, size_t threads, prediction job)
{
    predictor p;
    assert_int_equal(predictor_start_for(&p, m, kernels_best(), threads, &job), STATUS_OK);
    size_t unusable = predictor_run(&p, &job);
    predictor_free(&p);
    return unusable;
}

static model make_whole(void)
{
    model members[MEMBERS], whole = {0};
    for (size_t i = 0; i < MEMBERS; i++)
        members[i] = train_member(i);
    assert_int_equal(ensemble_make(&whole, members, (double[MEMBERS]){0.5}, NULL, MEMBERS),
                     STATUS_FAILED);
    assert_int_equal(ensemble_make(&whole, members, shares, shares, MEMBERS), STATUS_FAILED);
    assert_int_equal(ensemble_make(&whole, members, shares, noise_shares, MEMBERS), STATUS_OK);
    assert_int_equal(error_bars_allocate(&whole.bars, &whole.memory, &whole.targets), STATUS_OK);
    for (size_t j = 0; j < OUTPUTS; j++) {
        whole.bars.floor[j] = 0.5 + (double)j;
        whole.bars.noise_scale[j] = 2 + (double)j;
        whole.bars.spread_scale[j] = 4 + (double)j;
    }
    return whole;
}

static const double *some_rows(void)
{
    static double raw[ROWS * INPUTS];
    for (size_t i = 0; i < COUNT_OF(raw); i++)
        raw[i] = 0.2 + 3.5 * random_unit(99, i);
    return raw;
}

TEST(the_whole_gives_the_mean_and_the_variance_of_its_members)
{
    static double mu[MEMBERS][VALUES], sigma[MEMBERS][VALUES], mean[VALUES], deviation[VALUES];
    model whole = make_whole();
    run(&whole, 1, (prediction){ROWS, some_rows(), .outputs = mean, .deviations = deviation});
    for (size_t m = 0; m < MEMBERS; m++)
        run(&whole.members[m], 1,
            (prediction){ROWS, some_rows(), .outputs = mu[m], .noise_only = true,
                         .deviations = noise_shares[m] > 0 ? sigma[m] : NULL});
    for (size_t i = 0; i < VALUES; i++) {
        double j = (double)(i % OUTPUTS), expected = 0, variance = pow(0.5 + j, 2);
        for (size_t m = 0; m < MEMBERS; m++)
            expected += shares[m] * mu[m][i];
        for (size_t m = 0; m < MEMBERS; m++)
            variance += noise_shares[m] * pow((2 + j) * sigma[m][i], 2) +
                        shares[m] * pow((4 + j) * (mu[m][i] - expected), 2);
        assert_true(sigma[0][i] > 0 && fabs(mean[i] - expected) < 1e-9);
        assert_true(fabs(deviation[i] / sqrt(variance) - 1) < 1e-12);
    }
    model_free(&whole);
}

TEST(an_image_threads_and_asking_for_deviations_change_no_bit)
{
    static double mean[3][VALUES], deviation[2][VALUES];
    model whole = make_whole(), copy = {0};
    pool memory = {0};
    byte_buffer image;
    assert_int_equal(model_save_image(&whole, NULL, &memory, &image), STATUS_OK);
    assert_int_equal(model_load_image(&copy, &image, "the image"), STATUS_OK);
    run(&whole, 1, (prediction){ROWS, some_rows(), .outputs = mean[0], .deviations = deviation[0]});
    run(&copy, 3, (prediction){ROWS, some_rows(), .outputs = mean[1], .deviations = deviation[1]});
    run(&copy, 2, (prediction){ROWS, some_rows(), .outputs = mean[2]});
    assert_memory_equal(mean[0], mean[1], sizeof mean[0]);
    assert_memory_equal(mean[0], mean[2], sizeof mean[0]);
    assert_memory_equal(deviation[0], deviation[1], sizeof deviation[0]);
    pool_free(&memory);
    model_free(&copy);
    model_free(&whole);
}

TEST(the_whole_takes_what_any_member_saw)
{
    model whole = make_whole();
    double out[2][OUTPUTS];
    assert_true(whole.features.greatest[0] > 3.9 && whole.features.least[0] < 0.05);
    assert_int_equal(
        run(&whole, 1,
            (prediction){2, (double[]){1, NAN, NAN, 1}, .rejects = true, .outputs = *out}),
        1);
    assert_true(isfinite(out[0][0]) && isfinite(out[0][1]) && isnan(out[1][0]) && isnan(out[1][1]));
    model_free(&whole);
}

TEST(the_factor_puts_nine_tenths_of_the_weight_inside)
{
    residual r[21] = {[19] = {NAN, 1}, [20] = {1000, 0}};
    for (size_t i = 0; i < 19; i++)
        r[i] = (residual){(float)(19 - i) * (i % 2 ? -1.F : 1.F), 3};
    assert_true(fabs(coverage_factor(r, 21) * INTERVAL_90 - 18) < 1e-12);
    assert_true(isnan(coverage_factor(r, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_gives_the_mean_and_the_variance_of_its_members),
        cmocka_unit_test(an_image_threads_and_asking_for_deviations_change_no_bit),
        cmocka_unit_test(the_whole_takes_what_any_member_saw),
        cmocka_unit_test(the_factor_puts_nine_tenths_of_the_weight_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
