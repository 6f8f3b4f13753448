/* Which rows make each batch. */
#include "train/rows/batch_order.h"
#include "unit/unit.h"

enum { MOST_ROWS = 1001, SEED = 7 };

/* One epoch as all the ranks together see it. */
typedef struct {
    size_t step_of[MOST_ROWS], stratum_of[MOST_ROWS], uses[MOST_ROWS];
    size_t counts[MOST_ROWS], promised[MOST_ROWS];
} epoch_order;

/* The table, and how it is shuffled. */
typedef struct {
    size_t rows, size;
    uint64_t seed;
    size_t block, window;
} shape;

static void add_window(epoch_order *order, const batch_order *b, size_t window)
{
    range steps = batch_order_window_steps(b, window);
    for (size_t step = steps.begin; step < steps.end; step++) {
        size_t turn = batch_order_turn(b, step);
        assert_int_equal(batch_order_window(b, step), window);
        if (b->strata.begin > 0)
            assert_int_equal(order->promised[step % b->steps], b->counts[turn]);
        order->promised[step % b->steps] = b->counts[turn];
        for (size_t stratum = b->strata.begin; stratum < b->strata.end; stratum++) {
            uint32_t taken = batch_order_row(b, stratum, turn);
            if (taken == NO_ROW)
                continue;
            assert_true(taken < range_length(b->owned));
            assert_int_equal(batch_order_stratum_of(b, taken), stratum);
            size_t row = b->owned.begin + taken;
            order->step_of[row] = step % b->steps;
            order->stratum_of[row] = stratum;
            order->uses[row]++;
            order->counts[step % b->steps]++;
        }
    }
}

static epoch_order draw_shape(shape s, size_t epoch, size_t ranks, size_t threads)
{
    epoch_order order = {0};
    pool memory = {0};
    size_t next_row = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        batch_order b = batch_order_plan(s.rows, s.size, s.seed, rank, ranks);
        batch_order_cut(&b, s.block, s.window);
        assert_int_equal(b.owned.begin, next_row);
        assert_in_range(range_length(b.strata), s.size / ranks, divide_up(s.size, ranks));
        assert_int_equal(batch_order_allocate(&b, &memory), STATUS_OK);
        for (size_t window = epoch * b.windows; window < (epoch + 1) * b.windows; window++) {
            for (size_t thread = 0; thread < threads; thread++)
                batch_order_shuffle(&b, window, thread, threads);
            add_window(&order, &b, window);
        }
        next_row = b.owned.end;
    }
    assert_int_equal(next_row, s.rows);
    assert_memory_equal(order.promised, order.counts, sizeof order.counts);
    pool_free(&memory);
    return order;
}

static epoch_order draw(size_t rows, size_t size, uint64_t seed, size_t epoch)
{
    return draw_shape((shape){rows, size, .seed = seed}, epoch, 1, 1);
}

static void check_order(shape s)
{
    size_t rows = s.rows, size = s.size;
    epoch_order alone = draw_shape(s, rows % 3, 1, 1);
    for (size_t row = 0; row < rows; row++)
        assert_int_equal(alone.uses[row], 1);
    for (size_t step = 0; step < divide_up(rows, size); step++)
        assert_in_range(alone.counts[step], 1, size);
    static const size_t layouts[][2] = {{1, 5}, {2, 1}, {3, 2}, {8, 3}, {16, 1}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        epoch_order shared = draw_shape(s, rows % 3, layouts[i][0], layouts[i][1]);
        assert_memory_equal(&shared, &alone, sizeof alone);
    }
}

static void check_shape(size_t rows, size_t size)
{
    check_order((shape){rows, size, .seed = SEED});
    check_order((shape){rows, size, SEED, 1, 2});
    check_order((shape){rows, size, SEED, 3, 2});
    check_order((shape){rows, size, SEED, 2, 5});
}

TEST(every_row_comes_once_an_epoch_in_the_same_batch_on_any_ranks_and_threads)
{
    for (size_t rows = 1; rows <= 24; rows++)
        for (size_t size = 1; size <= rows; size++)
            check_shape(rows, size);
    check_shape(257, 256);
    check_shape(1001, 64);
    check_shape(1001, 1000);
}

TEST(one_row_too_many_makes_two_half_batches)
{
    epoch_order order = draw(257, 256, SEED, 0);
    assert_in_range(order.counts[0], 96, 161);
}

static size_t rows_in_the_same_step(const size_t *a, const size_t *b, size_t rows)
{
    size_t same = 0;
    for (size_t row = 0; row < rows; row++)
        same += a[row] == b[row];
    return same;
}

/* With 10 steps, a tenth of the rows meet by chance. */
TEST(each_seed_epoch_and_stratum_has_its_own_order)
{
    epoch_order first = draw(1000, 100, SEED, 0), later = draw(1000, 100, SEED, 1);
    epoch_order reseeded = draw(1000, 100, SEED + 1, 0);
    assert_in_range(rows_in_the_same_step(first.step_of, later.step_of, 1000), 50, 150);
    assert_in_range(rows_in_the_same_step(first.step_of, reseeded.step_of, 1000), 50, 150);
    assert_in_range(rows_in_the_same_step(first.step_of, first.step_of + 10, 990), 50, 150);
}

TEST(a_row_is_as_likely_in_one_step_as_in_another)
{
    enum { ROWS = 7, STEPS = 4, EPOCHS = 2000 };
    size_t seen[ROWS][STEPS] = {{0}};
    for (size_t epoch = 0; epoch < EPOCHS; epoch++) {
        epoch_order order = draw(ROWS, 2, SEED, epoch);
        for (size_t row = 0; row < ROWS; row++)
            seen[row][order.step_of[row]]++;
    }
    for (size_t row = 0; row < ROWS; row++)
        for (size_t step = 0; step < STEPS; step++)
            assert_in_range(seen[row][step], EPOCHS / STEPS - 100, EPOCHS / STEPS + 100);
}

TEST(one_window_is_the_order_of_one_level)
{
    epoch_order whole = draw(1000, 100, SEED, 1);
    epoch_order cut = draw_shape((shape){1000, 100, SEED, 2, 5}, 1, 1, 1);
    assert_memory_equal(&cut, &whole, sizeof whole);
}

/* Row 0 is in none of the last slab's blocks, which always end the epoch. */
TEST(a_block_visits_every_window)
{
    enum { EPOCHS = 600, WINDOW_STEPS = 20, WINDOWS = 5 };
    size_t seen[WINDOWS] = {0};
    for (size_t epoch = 0; epoch < EPOCHS; epoch++)
        seen[draw_shape((shape){200, 2, SEED, 2, 10}, epoch, 1, 1).step_of[0] / WINDOW_STEPS]++;
    for (size_t window = 0; window < WINDOWS; window++)
        assert_in_range(seen[window], 80, 160);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_comes_once_an_epoch_in_the_same_batch_on_any_ranks_and_threads),
        cmocka_unit_test(one_row_too_many_makes_two_half_batches),
        cmocka_unit_test(each_seed_epoch_and_stratum_has_its_own_order),
        cmocka_unit_test(a_row_is_as_likely_in_one_step_as_in_another),
        cmocka_unit_test(one_window_is_the_order_of_one_level),
        cmocka_unit_test(a_block_visits_every_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
