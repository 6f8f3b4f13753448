/* Reading a file past the system's cache. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_bytes_come_whole_to_any_address)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
