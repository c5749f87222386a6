#include "agent/shared/space.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

size_t space_axis_count(const Space *space) {
    size_t count = 0;
    while (space->axes[count].name)
        count++;
    return count;
}

bool space_has_choice(const Space *space) {
    bool has_choice = space->locals.count > 0;
    for (const Axis *axis = space->axes; axis->name; axis++)
        has_choice |= axis->count > 1;
    return has_choice;
}

Shape space_far_corner(const Space *space) {
    Shape shape = space->start;
    for (size_t i = 0; space->axes[i].name; i++)
        shape.values[i] = space->axes[i].values[space->axes[i].count - 1];
    return shape;
}

bool shape_equal(const Shape *a, const Shape *b) {
    return a->local == b->local && memcmp(a->values, b->values, sizeof a->values) == 0;
}

char *shape_options(const Space *space, const Shape *shape) {
    Buffer options = {0};
    buffer_append_text(&options, "");
    for (size_t i = 0; i < space_axis_count(space) - space->launch_axes; i++) {
        char *option = text_format("-D%s=%d ", space->axes[i].name, shape->values[i]);
        for (char *c = option; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        buffer_append_text(&options, option);
        free(option);
    }
    return options.data;
}

static json_t *value_to_json(const Axis *axis, int value) {
    return axis->labels ? json_string(axis->labels[value]) : json_integer(value);
}

json_t *shape_to_json(const Space *space, const Shape *shape) {
    json_t *object = json_object();
    for (size_t i = 0; space->axes[i].name; i++)
        json_object_set_new(object, space->axes[i].name, value_to_json(&space->axes[i], shape->values[i]));
    if (shape->local)
        json_object_set_new(object, "local", json_integer((json_int_t)shape->local));
    return object;
}

static bool value_from_json(const Axis *axis, const json_t *given, int *value) {
    bool found = false;
    for (size_t i = 0; i < axis->count && !found; i++) {
        *value = axis->values[i];
        json_t *known = value_to_json(axis, *value);
        found = json_equal(known, given);
        json_decref(known);
    }
    return found;
}

bool shape_from_json(const Space *space, const json_t *object, Shape *shape) {
    json_int_t local = json_integer_value(json_object_get(object, "local"));
    *shape = (Shape){.local = (size_t)local};
    for (size_t i = 0; space->axes[i].name; i++)
        if (!value_from_json(&space->axes[i], json_object_get(object, space->axes[i].name),
                             &shape->values[i]))
            return false;
    return json_is_object(object) &&
           (local > 0 ? (local & (local - 1)) == 0 : local == 0 && space->start.local == 0);
}
