#include "tests/unit/unit.h"

#define MAX_TESTS 1024

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

void unit_add(const char *name, CMUnitTestFunction function) {
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

int main(void) {
    return _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL);
}
