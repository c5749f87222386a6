/* A growing array of any type. It starts as {0}, and the caller frees `items`. */
#pragma once

#include <stdlib.h>

#include "common/base.h"

#define LIST_OF(Type)                                                                                        \
    struct {                                                                                                 \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot have them */                       \
        size_t count;                                                                                        \
    }

/* The capacity is the next power of two, so it needs no field. */
static inline void *list_with_room(void *items, size_t count, size_t size) {
    return count & (count - 1) ? items : allocated(reallocarray(items, count ? 2 * count : 1, size));
}

#define list_add(list, ...)                                                                                  \
    ((list)->items = list_with_room((list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),       \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

#define list_free(list) (free((list)->items), (list)->items = NULL, (void)((list)->count = 0))

#define list_sort(list, compare)                                                                             \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare)        \
                   : (void)0)

/* Zeroed, and never NULL. */
#define array_of(Type, count) ((Type *)allocated(calloc((count) + 1, sizeof(Type))))

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef LIST_OF(double) Numbers;
