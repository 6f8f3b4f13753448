/* A caller that traps, rounds upward and keeps denormals still does so, in all of its threads. */
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>

#include "caller.h"

static int traps;

static void check_mode(void)
{
    volatile double least = DBL_MIN, one = 1;
    CHECK(fegetexcept() == traps && fegetround() == FE_UPWARD);
    CHECK(least / 2 * 2 == least && one + least > one);
}

int main(int argc, char **argv)
{
    static problem plain, strict;
    static results expected, found;
    CHECK(argc == 3);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    traps = fegetexcept(); /* most Arm CPUs have none */
    feclearexcept(FE_ALL_EXCEPT);
    problem_load(&strict, argv);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    problem_narrow(&strict);

    /* The first call with many rows is the one that starts OpenMP's threads. */
    for (size_t chunk = 1; chunk <= MOST_ROWS; chunk *= MOST_ROWS) {
        feclearexcept(FE_ALL_EXCEPT);
        problem_solve(&strict, chunk, &found);
        CHECK(found.status == FFNN_BAD_ROW && fetestexcept(FE_ALL_EXCEPT) == 0);
    }
#pragma omp parallel
    check_mode();

    fesetenv(FE_DFL_ENV);
    problem_load(&plain, argv);
    memcpy(plain.rows_f32, strict.rows_f32, sizeof plain.rows_f32);
    problem_solve(&plain, 1, &expected);
    CHECK(memcmp(&found, &expected, sizeof found) == 0);
    ffnn_model_free(plain.model);
    ffnn_model_free(strict.model);
    return 0;
}
