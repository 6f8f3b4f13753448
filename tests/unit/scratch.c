/* Reading a file past the system's cache, and noticing that one has changed. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"
#include "store/file.h"
#include "store/scratch.h"
#include "unit/unit.h"

TEST(any_bytes_come_whole_to_any_address)
{
    enum { SIZE = 40000, MARGIN = 8192 };
    static char contents[SIZE], found[SIZE + MARGIN], expected[SIZE + MARGIN];
    for (size_t i = 0; i < SIZE; i++)
        contents[i] = (char)random_at(0, i);
    char path[] = "scratch-XXXXXX";
    int file = mkstemp(path), direct = open(path, O_RDONLY | O_DIRECT);
    unlink(path);
    assert_true(scratch_move_one(file, true, 0, contents, SIZE));
    const size_t edges[] = {0, 1, 4095, 4096, 4097, 8191, 8192, 20000};
    for (size_t i = 0, n = COUNT_OF(edges); i < n * n * n; i++) {
        size_t offset = edges[i % n], size = edges[i / n % n], at = edges[i / n / n];
        memset(found, 7, sizeof found);
        memset(expected, 7, sizeof expected);
        memcpy(expected + at, contents + offset, size);
        assert_true(scratch_read_past_cache(file, direct, offset, found + at, size));
        assert_memory_equal(found, expected, sizeof found);
    }
    assert_false(scratch_read_past_cache(file, direct, SIZE / 2, found, SIZE));
    close(direct);
    close(file);
}

TEST(a_write_straight_after_a_stamp_changes_it)
{
    char path[] = "scratch-XXXXXX";
    int file = mkstemp(path);
    uint64_t stamps[4];
    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        assert_true(scratch_move_one(file, true, 0, &i, sizeof i));
        stamps[i] = file_stamp(0, path);
    }
    uint64_t unchanged = file_stamp(0, path);
    unlink(path);
    close(file);
    for (size_t i = 1; i < COUNT_OF(stamps); i++)
        assert_true(stamps[i] != stamps[i - 1]);
    assert_true(unchanged == stamps[COUNT_OF(stamps) - 1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_bytes_come_whole_to_any_address),
                                       cmocka_unit_test(a_write_straight_after_a_stamp_changes_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
