/* What every module needs: the version, array sizes, and allocation that cannot return NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLFLEET_VERSION "0.1.0"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* `AUTO(Buffer) text = {0};` is released when it goes out of scope, by the function auto_Buffer. For a type
 * that is handled through a pointer, it is `AUTO(char) *text = ...`, and the pointer may be NULL. */
#define AUTO(Type) __attribute__((cleanup(auto_##Type))) Type // NOLINT(bugprone-macro-parentheses)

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
