/* How a rank's threads divide a step. */
#include "train/step/division.h"
#include "unit/bench.h"

enum { MOST_THREADS = 64 };

static void check_blocks(const pass *p, size_t index, size_t threads)
{
    const layer *l = &p->network->layers[index];
    bench_case("%zu x %zu on %zu threads", l->outputs, l->inputs, threads);
    weight_block blocks[MOST_THREADS], largest = division_largest_block(l, k, threads);
    size_t area = 0;
    for (size_t t = 0; t < threads; t++) {
        const weight_block a = blocks[t] = division_block(l, k, (member){t, threads, NULL});
        assert_true(a.rows.begin <= a.rows.end && a.rows.end <= l->outputs);
        assert_true(a.columns.begin <= a.columns.end && a.columns.end <= l->inputs);
        assert_true(a.rows.begin % PADDING == 0 && a.columns.begin % PADDING == 0);
        assert_true(a.columns.begin % p->stages[index].by_sample.width == 0);
        assert_true(range_length(a.rows) <= largest.rows.end);
        assert_true(range_length(a.columns) <= largest.columns.end);
        area += range_length(a.rows) * range_length(a.columns);
        for (const weight_block *b = blocks; b < blocks + t; b++)
            assert_true(a.rows.end <= b->rows.begin || b->rows.end <= a.rows.begin ||
                        a.columns.end <= b->columns.begin || b->columns.end <= a.columns.begin);
    }
    assert_int_equal(area, l->outputs * l->inputs);
}

static const size_t sizes[] = {1, 1, 7, 16, 17, 784, 64, 65, 1000, 2048, 2048, 10, 5000, 3};

TEST(every_weight_has_exactly_one_owner)
{
    const network n = network_shape(sizes, COUNT_OF(sizes) - 1, ACTIVATION_RELU, false);
    const featuriser features = {0};
    pass p = {.kernels = k,
              .network = &n,
              .features = &features,
              .purpose = PASS_TRAIN,
              .capacity = 64,
              .width = pass_panel_width(k, 64)};
    pool memory = {0};
    assert_int_equal(pass_allocate(&p, &memory), STATUS_OK);
    for (size_t threads = 1; threads <= MOST_THREADS; threads++)
        for (size_t i = 0; i < n.layer_count; i++)
            check_blocks(&p, i, threads);
    pool_free(&memory);
}

TEST(members_cover_the_parameters_in_order)
{
    const network n = network_shape(sizes, COUNT_OF(sizes) - 1, ACTIVATION_RELU, true);
    for (size_t threads = 1; threads <= MOST_THREADS; threads++) {
        size_t next = 0;
        for (size_t i = 0; i < n.layer_count; i++)
            for (size_t t = 0; t < threads; t++) {
                range mine = division_parameters(&n.layers[i], (member){t, threads, NULL});
                assert_true(mine.begin == next && mine.end >= next && next % PADDING == 0);
                next = mine.end;
            }
        assert_int_equal(next, n.parameter_count);
    }
}

TEST(partials_and_passes_hold_every_row)
{
    for (size_t layers = 1; layers < COUNT_OF(sizes); layers++) {
        const network n = network_shape(sizes, layers, ACTIVATION_RELU, false);
        for (size_t rows = 0; rows < 1000000; rows += 1 + rows / 20) {
            division d = division_plan(&n, rows);
            size_t next = 0;
            for (size_t i = 0; i < d.partials * d.passes; i++) {
                range mine = division_pass(&d, i / d.passes, i % d.passes);
                assert_true(mine.begin == next && mine.end > next && next % PADDING == 0);
                assert_true(range_length(mine) <= d.pass_rows);
                next = mine.end;
            }
            assert_int_equal(next, size_max(rows, 1));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_weight_has_exactly_one_owner),
        cmocka_unit_test(members_cover_the_parameters_in_order),
        cmocka_unit_test(partials_and_passes_hold_every_row),
    };
    return bench_run(tests, COUNT_OF(tests));
}
