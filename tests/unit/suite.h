/* Lets each file of Check tests add itself to the one runner in main.c. */
#ifndef TESTS_UNIT_SUITE_H
#define TESTS_UNIT_SUITE_H

#include <check.h>

void suite_add(const char *name, const TTest *const *tests);

/* Ends a test file: SUITE("clock", converts_ticks, never_runs_backwards) */
#define SUITE(name, ...)                                                                           \
    __attribute__((constructor)) static void add_suite(void) {                                     \
        const TTest *const tests[] = {__VA_ARGS__, NULL};                                          \
        suite_add(name, tests);                                                                    \
    }

#endif
