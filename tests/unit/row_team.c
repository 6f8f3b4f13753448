/* When a rank's threads share a batch of raw rows. */
#include <math.h>

#include "base/cpus.h"
#include "base/threads.h"
#include "train/rows/row_team.h"
#include "unit/unit.h"

static void rows_are_shared_only_while_no_other_job_wants_the_cores(void **state)
{
    (void)state;
    const schema columns = {.inputs = {.width = 100}};
    const row_source source = {.schema = &columns};
    const raw_rows rows = {.source = &source};
    static seating s;
    cpus_allowed(&s.share);
    s.roaming = s.share;
    threads_seat(&s);
    s.roams_until = 0;
    assert_int_equal(row_team_size(&rows, 1000, 4), 4);
    assert_int_equal(row_team_size(&rows, 10, 4), 1);
    s.roams_until = INFINITY;
    assert_int_equal(row_team_size(&rows, 1000, 4), 1);
    threads_unseat();
    assert_int_equal(row_team_size(&rows, 1000, 4), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_shared_only_while_no_other_job_wants_the_cores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
