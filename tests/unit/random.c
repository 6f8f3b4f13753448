/* Choosing rows at random. */
#include "base/random.h"
#include "unit/unit.h"

static void check_choice(size_t picks, size_t rows)
{
    const random_choice c = {random_key(rows, RANDOM_SPLIT), picks, rows};
    size_t chosen = 0, run = 0;
    for (size_t row = 0; row < rows; row++)
        if (random_chooses(&c, row, &run))
            assert_int_equal(run, chosen++);
    assert_int_equal(chosen, picks);
}

TEST(a_choice_has_exactly_one_row_from_each_run)
{
    for (size_t rows = 1; rows <= 100; rows++)
        for (size_t picks = 0; picks <= rows; picks++)
            check_choice(picks, rows);
    check_choice(100003, 1000000);
}

TEST(a_choice_has_no_stride)
{
    const random_choice c = {random_key(0, RANDOM_SPLIT), 10000, 100000};
    size_t by_place[10] = {0}, run = 0;
    for (size_t row = 0; row < c.rows; row++)
        by_place[row % 10] += random_chooses(&c, row, &run);
    for (size_t place = 0; place < 10; place++)
        assert_in_range(by_place[place], 850, 1150);
}

TEST(a_choice_among_trillions_does_not_overflow)
{
    const random_choice c = {1, (size_t)1 << 40, (size_t)1 << 44};
    size_t chosen = 0, run = 0;
    for (size_t row = c.rows - 1600; row < c.rows; row++)
        chosen += random_chooses(&c, row, &run);
    assert_int_equal(chosen, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_choice_has_exactly_one_row_from_each_run),
        cmocka_unit_test(a_choice_has_no_stride),
        cmocka_unit_test(a_choice_among_trillions_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
