/* gather, transpose and round. */
#include "unit/bench.h"

/* Sets one value of a matrix that in bf16 pairs its rows. */
static void put(const matrix *m, size_t row, size_t column, float value, bool bf16)
{
    float *word = matrix_at(m, bf16 ? row / 2 : row, column);
    *word = !bf16     ? value
            : row % 2 ? word_of(half_of(*word, 0), value)
                      : word_of(value, half_of(*word, 1));
}

static void check_gather(size_t features, bool copies, bool bf16)
{
    bench_case("%zu features, copy %d, bf16 %d", features, copies, bf16);
    size_t offset = any_size(0, 5), first = any_size(0, 5) * k->lanes, samples = 6 * k->lanes;
    size_t padded = round_up(features, k->lanes);
    test_matrix to = any_matrix(padded, samples, any_width()), expected = copy_matrix(to);
    test_matrix copy = any_matrix(samples, padded, any_width()), expected_copy = copy_matrix(copy);
    const float *rows[PADDING];
    for (size_t s = 0; s < k->lanes; s++) {
        float *row = any_floats(offset + padded, -1, 1);
        for (size_t f = 0; f < padded; f++) {
            float value = f < features ? row[offset + f] : 0;
            row[offset + f] = f < features ? value : NAN; /* what follows a row must not leak in */
            put(&expected.view, f, first + s, value, bf16);
            if (copies)
                put(&expected_copy.view, first + s, f, value, bf16);
        }
        rows[s] = row;
    }
    k->gather(&to.view, copies ? &copy.view : NULL, bf16, rows, offset, features, first);
    assert_same_floats(to.view.data, expected.view.data, to.span);
    assert_same_floats(copy.view.data, expected_copy.view.data, copy.span);
}

TEST(gather_fills_panels_and_pads_with_zeros)
{
    for (size_t features = 1; features <= 5 * k->lanes + 1; features++)
        for (int kind = 0; kind < 4; kind++)
            check_gather(features, kind % 2, kind > 1);
}

static range any_range(size_t size)
{
    size_t begin = any_size(0, size / k->lanes - 1) * k->lanes;
    return (range){begin, any_size(begin, size)};
}

TEST(transpose_moves_whole_vectors_and_nothing_else)
{
    for (int repeat = 0; repeat < 100; repeat++) {
        bool bf16 = repeat % 2;
        size_t size = 6 * k->lanes;
        bench_case("repeat %d", repeat);
        range rows = any_range(size), columns = any_range(size);
        matrix from = any_matrix(size, size, any_width()).view;
        test_matrix to = any_matrix(size, size, any_width()), expected = copy_matrix(to);
        for (size_t row = rows.begin; row < round_up(rows.end, k->lanes); row++)
            for (size_t column = columns.begin; column < round_up(columns.end, k->lanes); column++)
                put(&expected.view, column, row, *matrix_at(&from, row, column), bf16);
        k->transpose(&to.view, &from, bf16, rows, columns);
        assert_same_floats(to.view.data, expected.view.data, to.span);
    }
}

TEST(rounding_gives_the_nearest_bf16_in_both_pairings)
{
    for (size_t columns = 1; columns <= 4 * k->lanes; columns++) {
        size_t rows = any_size(1, 5), padded = round_up(columns, k->lanes), stride = padded + 2;
        bench_case("%zu x %zu", rows, columns);
        const float *from = any_floats(rows * stride, -1e-3, columns % 2 ? 1e-3 : 1e9);
        rounding to = {any_floats(rows * padded / 2, 9, 9),
                       any_floats(divide_up(rows, 2) * padded, 9, 9), padded / 2, padded};
        k->round(&to, from, stride, rows, columns);
        for (size_t row = 0; row < round_up(rows, 2); row++)
            for (size_t i = 0; i < columns; i++) {
                float nearest = row < rows ? nearest_bf16(from[row * stride + i]) : 0;
                assert_near(half_of(to.paired[row / 2 * padded + i], row % 2), nearest, 0);
                if (row < rows)
                    assert_near(half_of(to.narrowed[(row * padded + i) / 2], i % 2), nearest, 0);
            }
    }
}

TEST(bf16_ties_go_to_even_and_nan_and_infinity_stay)
{
    bench_case("special values");
    const float values[PADDING] = {NAN,         -NAN,      0x1.01p0F, 0x1.03p0F, -0x1.01p0F,
                                   0x1.0102p0F, 0x1.ffp0F, INFINITY,  -INFINITY, 0x1.ffp127F};
    const float rounded[PADDING] = {NAN,       NAN, 1,        0x1.04p0F, -1,
                                    0x1.02p0F, 2,   INFINITY, -INFINITY, INFINITY};
    float paired[PADDING], narrowed[PADDING / 2];
    k->round(&(rounding){narrowed, paired, 0, 0}, values, 0, 2, PADDING);
    for (size_t i = 0; i < PADDING; i++) {
        const float results[] = {half_of(paired[i], 0), half_of(paired[i], 1),
                                 half_of(narrowed[i / 2], i % 2)};
        for (size_t r = 0; r < COUNT_OF(results); r++)
            assert_true(isnan(rounded[i]) ? isnan(results[r]) : results[r] == rounded[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gather_fills_panels_and_pads_with_zeros),
        cmocka_unit_test(transpose_moves_whole_vectors_and_nothing_else),
        cmocka_unit_test(rounding_gives_the_nearest_bf16_in_both_pairings),
        cmocka_unit_test(bf16_ties_go_to_even_and_nan_and_infinity_stay),
    };
    return bench_run(tests, COUNT_OF(tests));
}
