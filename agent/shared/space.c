#include "agent/shared/space.h"

#include <ctype.h>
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
        AUTO_FREE char *option = text_format("-D%s=%d ", space->axes[i].name, shape->values[i]);
        for (char *c = option; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        buffer_append_text(&options, option);
    }
    return options.data;
}

Tuning shape_describe(const Space *space, const Shape *shape) {
    Tuning tuning = {.count = space_axis_count(space), .local = shape->local, .is_tuned = true};
    for (size_t i = 0; i < tuning.count; i++) {
        const Axis *axis = &space->axes[i];
        tuning.axes[i].name = label_format("%s", axis->name);
        tuning.axes[i].word = label_format("%s", axis->labels ? axis->labels[shape->values[i]] : "");
        tuning.axes[i].value = shape->values[i];
    }
    return tuning;
}

json_t *tuning_to_json(const Tuning *tuning) {
    json_t *object = json_object();
    for (size_t i = 0; i < tuning->count; i++) {
        const char *word = tuning->axes[i].word.text;
        json_object_set_new(object, tuning->axes[i].name.text,
                            *word ? json_string(word) : json_integer(tuning->axes[i].value));
    }
    if (tuning->local)
        json_object_set_new(object, "local", json_integer((json_int_t)tuning->local));
    return object;
}
