/* multiply and multiply_row. */
#include <float.h>

#include "unit/bench.h"

typedef struct {
    product p;
    test_matrix out;
} problem;

static void fill_with_pairs(test_matrix m)
{
    const float *low = any_floats(m.span, -1, 1);
    for (size_t i = 0; i < m.span; i++)
        m.view.data[i] = word_of(low[i], m.view.data[i]);
}

/* By rows, by columns or in panels, as the forward pass, the backward pass and dW read it. */
static test_matrix any_left(size_t rows, size_t depth)
{
    size_t layout = any_size(0, 2);
    if (layout > 0)
        return any_matrix(rows, depth, layout == 1 ? MATRIX_UNCUT : (size_t)2 << any_size(0, 5));
    test_matrix m = any_matrix(depth, rows, MATRIX_UNCUT);
    m.view = matrix_by_columns(m.view.data, m.view.row_stride);
    return m;
}

static problem any_problem(size_t rows, size_t depth, size_t columns, bool bf16)
{
    size_t start = any_size(0, 2);
    bench_case("%zu x %zu x %zu, bf16 %d, start %zu", rows, depth, columns, bf16, start);
    test_matrix left = any_left(rows, depth), right = any_matrix(depth, columns, any_width());
    test_matrix out = any_matrix(rows, columns, any_width());
    if (bf16) {
        fill_with_pairs(left);
        fill_with_pairs(right);
    }
    return (problem){{.out = out.view,
                      .left = left.view,
                      .right = right.view,
                      .rows = rows,
                      .depth = depth,
                      .columns = columns,
                      .bias = start == 1 ? any_floats(rows, -1, 1) : NULL,
                      .accumulate = start == 2,
                      .bf16 = bf16},
                     out};
}

/* The tolerance is the worst that rounding every product and sum can do. */
static void check_element(const product *p, size_t row, size_t column, float before)
{
    double sum = p->accumulate ? before : p->bias ? p->bias[row] : 0, size = fabs(sum);
    size_t halves = p->bf16 ? 2 : 1;
    for (size_t d = 0; d < p->depth; d++)
        for (size_t half = 0; half < halves; half++) {
            float a = *matrix_at(&p->left, row, d), b = *matrix_at(&p->right, d, column);
            double term = p->bf16 ? (double)half_of(a, half) * half_of(b, half) : (double)a * b;
            sum += term;
            size += fabs(term);
        }
    assert_near(*matrix_at(&p->out, row, column), sum,
                size * (double)(halves * p->depth + 1) * FLT_EPSILON / 2);
}

static void check_product(problem t)
{
    test_matrix expected = copy_matrix(t.out);
    k->multiply(&t.p);
    for (size_t row = 0; row < t.p.rows; row++)
        for (size_t column = 0; column < round_up(t.p.columns, k->lanes); column++) {
            check_element(&t.p, row, column, *matrix_at(&expected.view, row, column));
            *matrix_at(&expected.view, row, column) = *matrix_at(&t.p.out, row, column);
        }
    assert_same_floats(t.out.view.data, expected.view.data, t.out.span); /* nothing else changed */
}

TEST(every_remainder_of_a_tile)
{
    for (size_t rows = 1; rows <= 20; rows++)
        for (size_t columns = k->lanes; columns <= 2 * k->tile_width + k->lanes;
             columns += k->lanes)
            for (int repeat = 0; repeat < 4; repeat++)
                check_product(any_problem(rows, any_size(1, 11),
                                          columns - any_size(0, k->lanes - 1), repeat % 2));
}

TEST(every_remainder_of_the_depth)
{
    for (size_t depth = 1; depth <= 140; depth++)
        for (int bf16 = 0; bf16 < 2; bf16++)
            check_product(any_problem(any_size(1, 7), depth, any_size(1, k->tile_width), bf16));
}

TEST(products_larger_than_a_cache_block)
{
    static const size_t shapes[][3] = {{7, 255, 70},  {7, 256, 130},  {8, 257, 200}, {3, 1100, 150},
                                       {2, 40, 2100}, {130, 300, 20}, {1, 513, 600}, {205, 9, 85}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (int repeat = 0; repeat < 4; repeat++)
            check_product(any_problem(shapes[i][0], shapes[i][1], shapes[i][2], repeat % 2));
}

TEST(dividing_a_product_changes_no_bit)
{
    for (int repeat = 0; repeat < 12; repeat++) {
        problem t = any_problem(any_size(2, 15), any_size(1, 300), any_size(65, 200), repeat % 2);
        test_matrix pieces = copy_matrix(t.out);
        const size_t rows[] = {0, any_size(1, t.p.rows - 1), t.p.rows};
        const size_t columns[] = {0, 64, t.p.columns};
        k->multiply(&t.p);
        for (size_t i = 0; i < 4; i++) {
            const size_t *down = rows + i / 2, *across = columns + i % 2;
            product part = t.p;
            part.out = matrix_from(pieces.view, down[0], across[0]);
            part.left = matrix_from(t.p.left, down[0], 0);
            part.right = matrix_from(t.p.right, 0, across[0]);
            part.bias = t.p.bias ? t.p.bias + down[0] : NULL;
            part.rows = down[1] - down[0];
            part.columns = across[1] - across[0];
            k->multiply(&part);
        }
        assert_same_floats(pieces.view.data, t.out.view.data, pieces.span);
    }
}

static void check_ending(problem t, product_ending ending, bool has_slope)
{
    test_matrix plain = copy_matrix(t.out), slope = copy_matrix(t.out), before = copy_matrix(t.out);
    const float *upcoming_rows[] = {t.p.left.data, t.p.right.data, NULL};
    product without = t.p;
    without.out = plain.view;
    k->multiply(&without);
    t.p.ending = ending;
    t.p.slope = has_slope ? slope.view.data : NULL;
    t.p.upcoming = (upcoming){upcoming_rows, COUNT_OF(upcoming_rows), any_size(1, 2000)};
    k->multiply(&t.p);
    for (size_t row = 0; row < t.p.rows; row++)
        for (size_t column = 0; column < round_up(t.p.columns, k->lanes); column++) {
            float *sum = matrix_at(&plain.view, row, column);
            float *factor = matrix_at(&before.view, row, column);
            if (ending == ENDING_RELU && has_slope)
                *factor = *sum > 0 ? 1 : 0;
            *sum = ending == ENDING_RELU ? fmaxf(*sum, 0) : *sum * *factor;
        }
    assert_same_floats(t.out.view.data, plain.view.data, plain.span);
    assert_same_floats(slope.view.data, before.view.data, slope.span);
}

TEST(an_ending_applies_once_to_the_whole_sum)
{
    for (size_t i = 0; i < 60; i++)
        check_ending(any_problem(any_size(1, i < 6 ? 130 : 20), i % 5 ? any_size(1, 70) : 600,
                                 any_size(1, 100), i % 2),
                     i % 3 ? ENDING_RELU : ENDING_TIMES_SLOPE, i % 3 < 2);
}

TEST(a_nan_reaches_its_row_and_column_and_no_other)
{
    for (int bf16 = 0; bf16 < 2; bf16++) {
        problem t = any_problem(9, 5, 70, bf16);
        *matrix_at(&t.p.left, 7, 4) = *matrix_at(&t.p.right, 0, 33) = NAN;
        k->multiply(&t.p);
        for (size_t row = 0; row < t.p.rows; row++)
            for (size_t column = 0; column < t.p.columns; column++)
                assert_true(!isnan(*matrix_at(&t.p.out, row, column)) ==
                            (row != 7 && column != 33));
    }
}

static void check_row(size_t inputs, size_t outputs)
{
    bench_case("%zu inputs, %zu outputs", inputs, outputs);
    size_t padded = round_up(outputs, k->lanes);
    matrix by_input = any_matrix(inputs, outputs, MATRIX_UNCUT).view;
    matrix samples = any_matrix(inputs, 1, k->lanes).view;
    matrix batch = any_matrix(outputs, 1, k->lanes).view;
    float *in = any_floats(inputs, -1, 1), *out = any_floats(padded, -1, 1);
    const float *bias = any_floats(padded, -1, 1);
    for (size_t i = 0; i < inputs; i++)
        *matrix_at(&samples, i, 0) = in[i] = any_size(0, 2) ? in[i] : 0;
    k->multiply_row(out, in, &by_input, bias, inputs, outputs);
    k->multiply(&(product){.out = batch,
                           .left = matrix_by_columns(by_input.data, by_input.row_stride),
                           .right = samples,
                           .rows = outputs,
                           .depth = inputs,
                           .columns = 1,
                           .bias = bias});
    for (size_t i = 0; i < outputs; i++)
        assert_near(out[i], *matrix_at(&batch, i, 0), 0);
    in[inputs - 1] = NAN;
    k->multiply_row(out, in, &by_input, bias, inputs, outputs);
    assert_true(isnan(out[0]) && isnan(out[outputs - 1]));
}

TEST(one_row_has_the_bits_of_a_batch)
{
    for (size_t vectors = 1; vectors <= 18; vectors++)
        check_row(any_size(1, 40), vectors * k->lanes - any_size(0, k->lanes - 1));
    for (size_t inputs = 511; inputs <= 513; inputs++)
        check_row(inputs, 19);
    check_row(1100, 45);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_remainder_of_a_tile),
        cmocka_unit_test(every_remainder_of_the_depth),
        cmocka_unit_test(products_larger_than_a_cache_block),
        cmocka_unit_test(dividing_a_product_changes_no_bit),
        cmocka_unit_test(an_ending_applies_once_to_the_whole_sum),
        cmocka_unit_test(a_nan_reaches_its_row_and_column_and_no_other),
        cmocka_unit_test(one_row_has_the_bits_of_a_batch),
    };
    return bench_run(tests, COUNT_OF(tests));
}
