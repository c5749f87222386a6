/* What every module needs: the version, array sizes, and allocation that cannot return NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLFLEET_VERSION "0.2.0"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef PRINTF_STYLE
#define PRINTF_STYLE printf
#endif
#define PRINTF_LIKE(format_index) __attribute__((format(PRINTF_STYLE, format_index, (format_index) + 1)))

/* Variables that own something until the end of their scope. `AUTO_FREE char *name` is given to free, and so
 * are the items of a list. `AUTO(Buffer) text` and `AUTO(json_t) *value` go to auto_Buffer and so on. */
#define AUTO_FREE __attribute__((cleanup(auto_free)))
#define AUTO(Type) __attribute__((cleanup(auto_##Type))) Type // NOLINT(bugprone-macro-parentheses)

void auto_free(void *variable);

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* Aborts on NULL. Every size is bounded before it is allocated, so no caller could do better. */
void *allocated(void *pointer) __attribute__((returns_nonnull));

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}
