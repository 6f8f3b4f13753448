/* The few cmocka calls that the kernel tests make, for a cross-compiler that has no cmocka.
 * The first failure ends the program. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
};

// clang-format off
#define cmocka_unit_test(function) {#function, function}
// clang-format on
#define print_message printf
#define print_error printf
#define _fail(file, line) (printf("%s:%d: failed\n", file, line), exit(1))
#define assert_true(condition) ((condition) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

static inline int _cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests,
                                          size_t count, void *setup, void *teardown)
{
    assert_true(!setup && !teardown);
    for (size_t i = 0; i < count; i++) {
        tests[i].test_func(NULL);
        printf("ok  %s: %s\n", group, tests[i].name);
    }
    return 0;
}
