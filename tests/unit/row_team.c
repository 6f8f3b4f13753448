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
    row_team team;
    row_team_start(&team, &(row_source){.schema = &columns}, 4);
    static seating s;
    cpus_allowed(&s.share);
    s.roaming = s.share;
    threads_seat(&s);
    s.roams_until = 0;
    assert_true(row_team_shares(&team, 1000));
    assert_false(row_team_shares(&team, 10));
    s.roams_until = INFINITY;
    assert_false(row_team_shares(&team, 1000));
    threads_unseat();
    assert_true(row_team_shares(&team, 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_shared_only_while_no_other_job_wants_the_cores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
