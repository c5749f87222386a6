/* The shapes that a kernel can take: one value on each of a few axes, and a local size. */
#pragma once

#include <jansson.h>

#include "agent/shared/label.h"

#define DIMENSIONS 3 /* of a launch */

#define SPACE_MAX_AXES 6
#define AXIS_MAX_VALUES 8
#define SPACE_MAX_CHALLENGERS 10

/* The axis "width" reaches the kernel as the macro WIDTH. */
typedef struct {
    const char *name; /* NULL ends the list */
    size_t count;
    int values[AXIS_MAX_VALUES];
    const char *const *labels; /* optional: a word for each value, indexed by the value */
} Axis;

typedef struct {
    int values[SPACE_MAX_AXES];
    size_t local; /* in the first dimension; 0 leaves it to the experiment or the driver */
} Shape;

typedef struct {
    Axis axes[SPACE_MAX_AXES + 1]; /* tuned in this order, round and round */
    size_t first_axis;
    size_t launch_axes; /* so many of the last axes change only the launch, and are no macros */
    Axis locals;        /* powers of two */
    /* Try every local size with every value. For devices where the two interact and a new local size
     * needs no new compilation. */
    bool cross_locals;
    /* A bit for each axis whose speed rises to one peak, so that only the values beside the best so far need
     * trying. The bit after the last axis's is the local size's. */
    unsigned smooth_axes;
    Shape start; /* a fair guess that every compiler can build */
    /* Shapes that are known to win somewhere. They race the start before any axis is tuned. */
    Shape challengers[SPACE_MAX_CHALLENGERS];
    size_t challenger_count;
    bool has_only_challengers;    /* no axis is tuned after that */
    void (*adjust)(Shape *shape); /* optional: settles values that others make meaningless */
    /* Optional: true for a shape that may rightly give another result. It is checked before it races. */
    bool (*is_doubtful)(const Shape *shape);
} Space;

size_t space_axis_count(const Space *space);

/* False if there is nothing to tune. */
bool space_has_choice(const Space *space);

/* The last value of every axis. */
Shape space_far_corner(const Space *space);

bool shape_equal(const Shape *a, const Shape *b);

/* The compiler's options. The caller frees them. */
char *shape_options(const Space *space, const Shape *shape);

/* A shape by its names: each axis with its value, or its word for that value, and the local size. */
typedef struct {
    struct {
        Label name, word;
        int value;
    } axes[SPACE_MAX_AXES];
    size_t count, local;
    bool is_tuned, is_cached, is_inherited;
} Tuning;

Tuning shape_describe(const Space *space, const Shape *shape);

/* As in a result and in the tuning cache. The caller owns the object. */
json_t *tuning_to_json(const Tuning *tuning);
