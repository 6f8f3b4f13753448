/* update, the arithmetic on arrays, and the float mode. */
#include <fenv.h>

#include "unit/bench.h"

typedef struct {
    double weight, first, second, average;
} parameter;

static parameter update_formula(const update_rule *r, parameter p, double gradient)
{
    gradient *= r->gradient_scale;
    if (r->kind == UPDATE_ADAMW) {
        p.first = r->beta1 * p.first + r->rest1 * gradient;
        p.second = r->beta2 * p.second + r->rest2 * gradient * gradient;
        p.weight -= r->rate * (r->decay * p.weight +
                               p.first * r->correction1 / (sqrt(p.second) * r->correction2 + 1e-8));
        return p;
    }
    gradient += r->decay * p.weight;
    if (r->kind != UPDATE_SGD) {
        p.first = r->beta1 * p.first + gradient;
        gradient = r->kind == UPDATE_NESTEROV ? gradient + r->beta1 * p.first : p.first;
    }
    p.weight -= r->rate * gradient;
    return p;
}

static parameter shrink_and_average(const update_rule *r, parameter p)
{
    p.weight = copysign(fmax(fabs(p.weight) - r->shrink, 0), p.weight);
    p.average += r->average_share * (p.weight - p.average);
    return p;
}

/* The constants all differ, so that none can stand in for another. */
static update_rule any_rule(update_kind kind)
{
    return (update_rule){.kind = kind,
                         .rate = 0.1F,
                         .decay = 0.2F,
                         .gradient_scale = 0.7F,
                         .beta1 = 0.9F,
                         .beta2 = 0.95F,
                         .rest1 = 0.11F,
                         .rest2 = 0.05F,
                         .correction1 = 1.5F,
                         .correction2 = 2.5F,
                         .shrink = any_size(0, 1) ? 0.3F : 0,
                         .average_share = any_size(0, 1) ? 0.4F : 0};
}

/* `size` is the gradient's: near 1e-8, AdamW's epsilon counts. */
static void check_update(update_kind kind, size_t rows, size_t columns, double size)
{
    bench_case("update %d, %zu x %zu, gradient %g", kind, rows, columns, size);
    const update_rule r = any_rule(kind);
    size_t padded = round_up(columns, k->lanes), stride = padded + PADDING, count = rows * stride;
    const float *weight = any_floats(count, -1, 1), *first = any_floats(count, -size, size);
    const float *second = any_floats(count, size * size / 10, size * size);
    const float *average = any_floats(count, -1, 1);
    update_block b = {copy_floats(weight, count),
                      copy_floats(first, count),
                      copy_floats(second, count),
                      copy_floats(average, count),
                      any_floats(rows * padded, -size, size),
                      rows,
                      columns,
                      stride,
                      .gradient_stride = padded};
    k->update(&r, &b);
    for (size_t i = 0; i < count; i++) {
        parameter p = {weight[i], first[i], second[i], average[i]};
        if (i % stride < padded)
            p = shrink_and_average(
                &r, update_formula(&r, p, b.gradient[i / stride * padded + i % stride]));
        assert_near(b.weight[i], p.weight, 4e-7);
        assert_near(b.average[i], p.average, 4e-7);
        assert_near(b.first[i], p.first, 4e-7 * (kind == UPDATE_ADAMW ? size : 1));
        assert_near(b.second[i], p.second, 4e-7 * size * size);
    }
}

TEST(optimisers_match_the_formulas)
{
    for (update_kind kind = UPDATE_SGD; kind <= UPDATE_ADAMW; kind++)
        for (size_t columns = 1; columns <= 5 * k->lanes; columns++) {
            check_update(kind, any_size(1, 4), columns, 1);
            check_update(kind, any_size(1, 4), columns, 1e-8);
        }
}

TEST(an_update_adds_up_its_gradients_and_rounds_its_weights)
{
    for (size_t rows = 1; rows <= 60; rows += 1 + rows / 4) {
        bench_case("%zu rows", rows);
        const update_rule r = any_rule(rows % 2 ? UPDATE_ADAMW : UPDATE_NESTEROV);
        size_t columns = any_size(1, 9) * PADDING, count = rows * columns, more = any_size(1, 3);
        float *parts = any_floats((more + 1) * count, -1, 1), *total = copy_floats(parts, count);
        for (size_t i = count; i < (more + 1) * count; i++)
            total[i % count] += parts[i];
        float *arrays[2] = {any_floats(6 * count, 0, 1)};
        arrays[1] = copy_floats(arrays[0], 6 * count);
        for (size_t in_parts = 0; in_parts < 2; in_parts++) {
            float *a = arrays[in_parts];
            rounding to = {a + 4 * count, a + 5 * count, columns / 2, columns};
            k->update(&r, &(update_block){a, a + count, a + 2 * count, a + 3 * count,
                                          in_parts ? parts : total, rows, columns, columns, columns,
                                          in_parts * more, count, in_parts ? to : (rounding){0}});
            if (!in_parts)
                k->round(&to, a, columns, rows, columns);
        }
        assert_same_floats(arrays[0], arrays[1], 6 * count);
    }
}

TEST(padding_stays_zero_and_a_nan_gradient_shows)
{
    for (update_kind kind = UPDATE_SGD; kind <= UPDATE_ADAMW; kind++) {
        float weight[PADDING] = {0}, first[PADDING] = {0}, second[PADDING] = {0},
              average[PADDING] = {0};
        const float gradient[PADDING] = {NAN};
        update_rule r = any_rule(kind);
        r.shrink = 0.3F;
        k->update(&r, &(update_block){weight, first, second, average, gradient, 1, PADDING, PADDING,
                                      .gradient_stride = PADDING});
        assert_true(isnan(weight[0]) && weight[1] == 0 && first[1] == 0 && second[1] == 0);
    }
}

TEST(products_and_combinations_of_arrays)
{
    for (size_t count = 1; count <= 5 * k->lanes; count++) {
        bench_case("%zu values", count);
        size_t padded = round_up(count, k->lanes);
        const float *x = any_floats(padded, -1, 1), *y = any_floats(padded, -1, 1);
        float *products = copy_floats(x, padded), *sums = copy_floats(x, padded);
        k->multiply_each(products, products, y, count);
        k->combine(sums, 0.75F, sums, -1.25F, y, count);
        for (size_t i = 0; i < count; i++) {
            assert_near(products[i], x[i] * y[i], 0);
            assert_near(sums[i], 0.75 * x[i] - 1.25 * y[i], 2e-7);
        }
    }
}

static void check_row_sums(size_t rows, size_t columns, bool of_products)
{
    bench_case("%zu x %zu, products %d", rows, columns, of_products);
    test_matrix x = any_matrix(rows, columns, any_width());
    matrix y = x.view;
    y.data = any_floats(x.span, of_products ? -1 : 1, 1);
    const float *before = any_floats(rows, -1, 1);
    float *sums = copy_floats(before, rows);
    k->add_row_sums(sums, &x.view, of_products ? &y : NULL, rows, columns);
    for (size_t row = 0; row < rows; row++) {
        double sum = before[row];
        for (size_t column = 0; column < round_up(columns, k->lanes); column++)
            sum += (double)*matrix_at(&x.view, row, column) * *matrix_at(&y, row, column);
        assert_near(sums[row], sum, 1e-5);

        float alone = before[row];
        matrix x_row = matrix_from(x.view, row, 0), y_row = matrix_from(y, row, 0);
        k->add_row_sums(&alone, &x_row, of_products ? &y_row : NULL, 1, columns);
        assert_near(alone, sums[row], 0);
    }
}

TEST(row_sums_are_right_and_the_same_however_rows_are_grouped)
{
    for (size_t rows = 1; rows <= 35; rows++)
        for (int repeat = 0; repeat < 8; repeat++)
            check_row_sums(rows, any_size(1, 3 * k->tile_width), repeat % 2);
}

static bool flushes_denormals(void)
{
    const float x[PADDING] = {1e-20F, 1e-40F}, y[PADDING] = {1e-20F, 1e20F};
    float results[PADDING];
    k->multiply_each(results, x, y, PADDING);
    assert_true((results[0] == 0) == (results[1] == 0)); /* as a result, and as an operand */
    return results[0] == 0;
}

TEST(denormals_are_flushed_until_the_mode_is_restored)
{
    fesetenv(FE_DFL_ENV);
    fesetround(FE_UPWARD);
    assert_true(!flushes_denormals());
    uint64_t mode = float_mode_enter();
    assert_true(flushes_denormals());
    float_mode_restore(mode);
    assert_true(!flushes_denormals() && fegetround() == FE_UPWARD);
    fesetenv(FE_DFL_ENV);
    float_mode_enter();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimisers_match_the_formulas),
        cmocka_unit_test(an_update_adds_up_its_gradients_and_rounds_its_weights),
        cmocka_unit_test(padding_stays_zero_and_a_nan_gradient_shows),
        cmocka_unit_test(products_and_combinations_of_arrays),
        cmocka_unit_test(row_sums_are_right_and_the_same_however_rows_are_grouped),
        cmocka_unit_test(denormals_are_flushed_until_the_mode_is_restored),
    };
    return bench_run(tests, COUNT_OF(tests));
}
