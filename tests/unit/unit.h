/* cmocka, with what it needs before it. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#undef fail /* common/error.h has its own */

/* Adds a test to those that tests/unit/main.c runs, so that none can be left off a list. */
void unit_add(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                           \
    static void name(void **state);                                                                          \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        unit_add(#name, name);                                                                               \
    }                                                                                                        \
    static void name(void **state __attribute__((unused)))

#define assert_near(actual, expected, tolerance) assert_true(fabs((actual) - (expected)) <= (tolerance))

/* Frees `actual`. */
static inline void assert_text(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    free(actual);
}

/* Seeded, and uniform in [0, 1). */
static inline double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) / 9007199254740992.0;
}
