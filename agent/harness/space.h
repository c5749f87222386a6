/* The shapes that a kernel can take: one value on each of a few axes, and a local size. */
#pragma once

#include <jansson.h>

#include "common/base.h"

#define SPACE_MAX_AXES 6
#define AXIS_MAX_VALUES 8

/* The axis "width" reaches the kernel as the macro WIDTH. */
typedef struct {
    const char *name; /* NULL ends the list */
    size_t count;
    int values[AXIS_MAX_VALUES];
    const char *const *labels; /* optional: a word for each value, indexed by the value */
} Axis;

typedef struct {
    int values[SPACE_MAX_AXES];
    size_t local;
} Shape;

typedef struct {
    Axis axes[SPACE_MAX_AXES + 1]; /* tuned in this order, round and round */
    size_t first_axis;
    Axis locals; /* powers of two */
    /* Try every local size with every value. For devices where the two interact and a new local size
     * needs no new compilation. */
    bool cross_locals;
    Shape start; /* a fair guess that every compiler can build */
} Space;

bool shape_equal(const Shape *a, const Shape *b);

/* The compiler's options. The caller frees them. */
char *shape_options(const Space *space, const Shape *shape);

/* As in a result's `tuning`. The caller owns the object. */
json_t *shape_to_json(const Space *space, const Shape *shape);

/* False unless the object is a shape of this space. */
bool shape_from_json(const Space *space, const json_t *object, Shape *shape);
