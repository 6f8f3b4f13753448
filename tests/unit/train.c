/* Training as a call, with no folder and nothing left over from one call to the next. */
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "data/array_source.h"
#include "learn/train.h"
#include "predict/predictor.h"
#include "unit/unit.h"

enum { ROWS = 1200, INPUTS = 3 };

typedef struct {
    const char *options; /* JSON */
    bool classifies;
    double inputs[ROWS][INPUTS], targets[ROWS];
    size_t stop_after;   /* looks at whether to stop; 0 for never */
    const char *stop_in; /* or an activity that brings the request */
    status status;
    trained result;
} attempt;

static const schema x_and_y = {
    .inputs = {(column[]){{"x", COLUMN_NUMBER, .width = INPUTS}}, 1, .width = INPUTS},
    .targets = {(column[]){{"y", COLUMN_NUMBER, .width = 1}}, 1, .width = 1}};

static attempt *make(bool classifies, const char *options)
{
    attempt *a = calloc(1, sizeof *a);
    if (!a)
        abort();
    a->options = options;
    a->classifies = classifies;
    for (size_t row = 0; row < ROWS; row++) {
        double *x = a->inputs[row];
        for (size_t i = 0; i < INPUTS; i++)
            x[i] = 2 * random_unit(classifies, row * INPUTS + i) - 1;
        a->targets[row] = classifies ? x[0] * x[1] > 0 : x[0] + 2 * x[1] * x[2];
    }
    return a;
}

static attempt *regression(void)
{
    return make(false,
                "{\"hidden\": \"32,32\", \"epochs\": 25, \"threads\": 2, \"optimizer\": \"muon\"}");
}

static attempt *classification(void)
{
    return make(true, "{\"hidden\": \"48\", \"epochs\": 25, \"threads\": 3, \"layer-norm\": true}");
}

static void discard(attempt *a)
{
    trained_free(&a->result);
    free(a);
}

static stop_reason count_down(void *context)
{
    attempt *a = context;
    return a->stop_after && --a->stop_after == 0 ? (a->stop_after = 1, STOP_SIGNAL) : STOP_NONE;
}

static status watch(void *context, const char *activity, double fraction)
{
    (void)fraction;
    attempt *a = context;
    if (a->stop_in && strcmp(activity, a->stop_in) == 0)
        a->stop_after = 1;
    return STATUS_OK;
}

static void train_on(attempt *a, communicator *ranks)
{
    settings given = {0};
    json_t *options = json_loads(a->options, 0, NULL);
    array_source rows;
    a->status = settings_suggest_json(&given, options);
    if (a->status == STATUS_OK)
        a->status = array_source_start(&rows, &x_and_y, ROWS, a->inputs[0], a->targets, NULL);
    if (a->status == STATUS_OK)
        a->status = train_model(&(problem){.rows = &rows.source}, &given, ranks,
                                &(train_extras){.shown = &(progress){watch, a}}, &a->result);
    json_decref(options);
    settings_free(&given);
}

static void *train_alone(void *context)
{
    communicator alone = communicator_alone((stop_source){count_down, context});
    train_on(context, &alone);
    return NULL;
}

static void assert_same_model(const attempt *a, const attempt *b)
{
    assert_true(a->status == STATUS_OK && b->status == STATUS_OK);
    size_t count = a->result.model.network.parameter_count;
    assert_int_equal(count, b->result.model.network.parameter_count);
    assert_memory_equal(a->result.model.parameters, b->result.model.parameters,
                        count * sizeof(float));
    assert_true(json_equal(a->result.validation, b->result.validation));
}

/* The share of classes that are wrong, or the mean square error. */
static double error_of(const attempt *a)
{
    static double outputs[2 * ROWS];
    predictor p;
    assert_int_equal(a->status, STATUS_OK);
    assert_int_equal(predictor_start(&p, &a->result.model, kernels_best(), 1, ROWS), STATUS_OK);
    predictor_run(&p, &(prediction){ROWS, .raw = a->inputs[0], .outputs = outputs});
    predictor_free(&p);
    double sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum +=
            pow(a->targets[row] - (a->classifies ? outputs[2 * row + 1] > 0.5 : outputs[row]), 2);
    return sum / ROWS;
}

TEST(networks_train_in_turn_and_on_two_threads_at_once_with_the_same_bits_and_no_file)
{
    char folder[] = "train-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    attempt *in_turn[] = {regression(), classification()},
            *at_once[] = {regression(), classification()};
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        train_alone(in_turn[i]);
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, train_alone, at_once[i]), 0);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < 2; i++) {
        assert_true(error_of(in_turn[i]) < 0.06);
        assert_true(in_turn[i]->result.settings.lr > 0);
        assert_same_model(in_turn[i], at_once[i]);
        discard(in_turn[i]);
        discard(at_once[i]);
    }
    assert_true(chdir("..") == 0 && rmdir(folder) == 0); /* which only an empty folder allows */
}

TEST(a_model_from_arrays_records_its_settings_and_metrics)
{
    attempt *a = regression();
    const char *options[] = {"{\"epochs\": 2, \"trials\": false}",
                             "{\"epochs\": 2, \"trials\": false, \"folds\": 2}"};
    for (size_t i = 0; i < 2; i++) {
        a->options = options[i];
        train_alone(a);
        json_t *all = json_loads(a->result.model.provenance, 0, NULL), *validation = NULL;
        int epochs = 0, rows = 0, is_finished = 0;
        assert_int_equal(json_unpack(all, "{s:b, s:i, s:{s:i}, s:{s:o}}", "finished", &is_finished,
                                     "rows", &rows, "settings", "epochs", &epochs, "metrics",
                                     "validation", &validation),
                         0);
        json_int_t held_out = json_integer_value(json_object_get(validation, "rows"));
        assert_true(is_finished && epochs == 2 && held_out > 0);
        assert_int_equal(rows, i ? ROWS : ROWS - held_out);
        json_decref(all);
        trained_free(&a->result);
    }
    discard(a);
}

TEST(a_communicator_serves_again_after_a_refusal_a_divergence_and_a_stop)
{
    attempt *expected = regression(), *a = regression();
    const char *good = a->options;
    communicator ranks = communicator_alone((stop_source){count_down, a});
    train_alone(expected);

    a->options = "{\"loss\": \"poisson\"}";
    train_on(a, &ranks);
    assert_true(a->status == STATUS_BAD_INPUT && strstr(status_message(), "counts"));
    a->options = "{\"hidden\": \"1000000,1000000\"}"; /* a failure that the ranks agree on */
    train_on(a, &ranks);
    assert_true(a->status == STATUS_BAD_INPUT && strstr(status_message(), "GB"));
    a->options = "{\"optimizer\": \"sgd\", \"lr\": 1e30}";
    train_on(a, &ranks);
    assert_true(a->status == STATUS_FAILED && strstr(status_message(), "diverged"));
    a->options = good;
    a->stop_after = 100;
    train_on(a, &ranks);
    assert_true(a->status == STATUS_PAUSED && !a->result.model.parameters);

    a->stop_after = 0;
    train_on(a, &ranks);
    assert_same_model(a, expected);
    discard(a);
    discard(expected);
}

TEST(a_call_inside_a_parallel_region_makes_do_with_the_threads_that_it_gets)
{
    attempt *expected = classification(), *nested[] = {classification(), classification()};
    train_alone(expected);
    omp_set_max_active_levels(1);
#pragma omp parallel for num_threads(2)
    for (size_t i = 0; i < 2; i++)
        train_alone(nested[i]);
    for (size_t i = 0; i < 2; i++) {
        assert_same_model(nested[i], expected);
        discard(nested[i]);
    }
    discard(expected);
}

static void read_affinities(cpu_set_t sets[3])
{
#pragma omp parallel num_threads(3)
    sched_getaffinity(0, sizeof *sets, &sets[omp_get_thread_num()]);
}

TEST(a_call_leaves_its_caller_and_its_threads_the_cpus_that_they_had)
{
    cpu_set_t before[3] = {0}, after[3] = {0};
    attempt *a = regression();
    read_affinities(before);
    for (a->stop_after = 0; a->status == STATUS_OK; a->stop_after = 100) {
        train_alone(a);
        trained_free(&a->result);
        read_affinities(after);
        assert_memory_equal(before, after, sizeof before);
    }
    discard(a);
}

TEST(folds_give_one_model_with_error_bars_and_the_same_bits_after_a_stop_and_on_more_threads)
{
    attempt *a = make(false, "{\"hidden\": \"32\", \"epochs\": 25, \"folds\": 3, \"threads\": 1}"),
            *b = make(false, "{\"hidden\": \"32\", \"epochs\": 25, \"folds\": 3, \"threads\": 2}");
    train_alone(a);
    assert_true(error_of(a) < 0.06 && a->result.model.bars.are_scaled);
    assert_int_equal(a->result.model.member_count, 3);
    assert_int_equal(json_integer_value(json_object_get(a->result.validation, "rows")), ROWS);
    const char *finite = b->options;
    b->options = "{\"epochs\": 100000000, \"folds\": 3, \"trials\": \"off\"}";
    b->stop_in = "training the networks";
    train_alone(b);
    assert_true(b->status == STATUS_PAUSED && strstr(status_message(), "Stopped at step"));
    assert_int_equal(b->result.model.member_count, 0);
    b->options = finite;
    b->stop_in = NULL;
    b->stop_after = 0;
    train_alone(b);
    assert_true(error_of(b) == error_of(a));
    assert_true(json_equal(a->result.validation, b->result.validation));
    discard(a);
    discard(b);
}

TEST(an_infinite_value_in_an_array_is_refused_by_its_row)
{
    attempt *a = regression();
    a->inputs[17][1] = INFINITY;
    train_alone(a);
    assert_true(a->status == STATUS_BAD_INPUT && strstr(status_message(), "index 17"));
    discard(a);
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_leaves_its_caller_and_its_threads_the_cpus_that_they_had),
        cmocka_unit_test(
            networks_train_in_turn_and_on_two_threads_at_once_with_the_same_bits_and_no_file),
        cmocka_unit_test(a_model_from_arrays_records_its_settings_and_metrics),
        cmocka_unit_test(a_communicator_serves_again_after_a_refusal_a_divergence_and_a_stop),
        cmocka_unit_test(a_call_inside_a_parallel_region_makes_do_with_the_threads_that_it_gets),
        cmocka_unit_test(
            folds_give_one_model_with_error_bars_and_the_same_bits_after_a_stop_and_on_more_threads),
        cmocka_unit_test(an_infinite_value_in_an_array_is_refused_by_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
