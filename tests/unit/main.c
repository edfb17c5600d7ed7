/* Runs every Check suite that is linked in. CK_RUN_SUITE=name picks one. */
#include "tests/unit/suite.h"

#include <stdlib.h>

static SRunner *runner;

void suite_add(const char *name, const TTest *const *tests) {
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 120);
    for (; *tests; tests++) tcase_add_test(cases, *tests);
    suite_add_tcase(suite, cases);
    if (!runner) runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
}

int main(void) {
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
