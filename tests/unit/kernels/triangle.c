/* change_and_multiply, against the whole symmetric matrix. */
#include "unit/bench.h"

static double *any_doubles(size_t count)
{
    const float *drawn = any_floats(count, -1, 1);
    double *values = bench_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = drawn[i];
    return values;
}

static double in_triangle(const double *tiles, size_t row, size_t column)
{
    if (column / TRIANGLE_TILE > row / TRIANGLE_TILE)
        return 0;
    return tiles[triangle_offset(row / TRIANGLE_TILE) +
                 column / TRIANGLE_TILE * TRIANGLE_TILE_DOUBLES +
                 row % TRIANGLE_TILE * TRIANGLE_TILE + column % TRIANGLE_TILE];
}

static double element(const double *tiles, size_t i, size_t j)
{
    return in_triangle(tiles, i, j) + in_triangle(tiles, j, i);
}

static void check_pass(size_t strips, size_t cut)
{
    bench_case("%zu strips, cut at %zu", strips, cut);
    size_t size = strips * TRIANGLE_TILE;
    const double *a = any_doubles(size), *b = any_doubles(size), *in = any_doubles(size);
    double *tiles = any_doubles(triangle_offset(strips)), *out = any_doubles(size);
    double *changed = any_doubles(size * size), *product = any_doubles(size);
    for (size_t i = 0; i < size; i++) {
        product[i] = out[i];
        for (size_t j = 0; j < size; j++) {
            changed[i * size + j] = 1.25 * element(tiles, i, j) + a[i] * b[j] + b[i] * a[j];
            product[i] += changed[i * size + j] * in[j];
        }
    }
    triangle_pass pass = {tiles, 1.25, {a, b}, {b, a}, in, out};
    k->change_and_multiply(&pass, (range){cut, strips});
    k->change_and_multiply(&pass, (range){0, cut});
    for (size_t i = 0; i < size; i++) {
        assert_near(out[i], product[i], 1e-12);
        for (size_t j = 0; j < size; j++)
            assert_near(element(tiles, i, j), changed[i * size + j], 1e-14);
    }
}

static void any_cut_changes_and_multiplies_the_whole_matrix(void **state)
{
    (void)state;
    for (size_t strips = 1; strips <= 5; strips++)
        for (size_t cut = 0; cut <= strips; cut++)
            check_pass(strips, cut);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cut_changes_and_multiplies_the_whole_matrix),
    };
    return bench_run(tests, COUNT_OF(tests));
}
