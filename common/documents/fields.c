#include "common/documents/fields.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "common/uuid.h"

/* Far deeper than any real context, and far inside PostgreSQL's stack. */
#define MAX_DEPTH 32

json_t *fields_get(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

long long fields_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

double fields_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

Moment fields_moment(const json_t *object, const char *key, Moment otherwise) {
    Moment moment = 0;
    return text_field(object, key) && clock_read(text_field(object, key), &moment) ? moment : otherwise;
}

static bool holds_nul(const json_t *string) {
    return strlen(json_string_value(string)) != json_string_length(string);
}

/* The text of a string that C can read whole, else "". */
static const char *whole_text(const json_t *value) {
    return json_is_string(value) && !holds_nul(value) ? json_string_value(value) : "";
}

static bool check_text(const json_t *value, const Field *field, Error *error) {
    if (!json_is_string(value))
        return fail_invalid(error, "must be a string");
    if (holds_nul(value))
        return fail_invalid(error, "must not hold a NUL character");
    const char *text = json_string_value(value);
    size_t length = strlen(text);
    if (strspn(text, " \t\r\n") == length)
        return fail_invalid(error, "must not be empty");
    if (length > field->limit)
        return fail_invalid(error, "must be at most %zu bytes long", (size_t)field->limit);
    if (field->type == FIELD_NAME && (text_has_controls(text) || text[0] == ' ' || text[length - 1] == ' '))
        return fail_invalid(error, "must not hold control characters, or start or end with a space");
    return true;
}

static bool check_choice(const json_t *value, const Field *field, Error *error) {
    if (text_index(whole_text(value), field->choices) >= 0)
        return true;
    AUTO(Buffer) list = {0};
    for (const char *const *choice = field->choices; *choice; choice++) {
        if (choice != field->choices)
            buffer_append_text(&list, choice[1] ? "\", \"" : "\" or \"");
        buffer_append_text(&list, *choice);
    }
    return fail_invalid(error, "must be \"%s\"", list.data);
}

static bool check_whole(const json_t *value, const Field *field, Error *error) {
    double number = json_number_value(value), least = (double)field->least, most = (double)field->limit;
    if (json_is_number(value) && number == floor(number) && number >= least && number <= most)
        return true;
    return least == most ? fail_invalid(error, "must be %.0f", least)
                         : fail_invalid(error, "must be a whole number from %.0f to %.0f", least, most);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static bool check_storable(const json_t *value, int depth, Error *error) {
    const char *key = NULL;
    size_t index = 0;
    json_t *child = NULL;
    if (depth > MAX_DEPTH)
        return fail_invalid(error, "must not be nested more than %d deep", MAX_DEPTH);
    if (json_is_string(value) && holds_nul(value))
        return fail_invalid(error, "must not hold a NUL character");
    json_object_foreach ((json_t *)value, key, child)
        if (!check_storable(child, depth + 1, error))
            return false;
    json_array_foreach (value, index, child)
        if (!check_storable(child, depth + 1, error))
            return false;
    return true;
}

static bool holds_only_numbers(const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_number(json_array_get(array, i)))
            return false;
    return json_is_array(array);
}

static bool check_value(const json_t *value, const Field *field, Error *error) {
    Timestamp timestamp;
    size_t items = json_array_size(value);
    switch (field->type) {
    case FIELD_SWITCH:
        return json_is_boolean(value) || fail_invalid(error, "must be true or false");
    case FIELD_TEXT:
    case FIELD_NAME:
        return check_text(value, field, error);
    case FIELD_CHOICE:
        return check_choice(value, field, error);
    case FIELD_NUMBER:
        return (json_is_number(value) && json_number_value(value) >= 0) ||
               fail_invalid(error, "must be a number, zero or more");
    case FIELD_WHOLE:
        return check_whole(value, field, error);
    case FIELD_TIME:
        return clock_parse(whole_text(value), &timestamp) ||
               fail_invalid(error, "must be a time such as 2026-12-01T03:00:00Z, in the years 1970 to 2099");
    case FIELD_UUID:
        return uuid_is_valid(whole_text(value)) || fail_invalid(error, "must be a UUID");
    case FIELD_OBJECT:
        return json_is_object(value) ? check_storable(value, 1, error)
                                     : fail_invalid(error, "must be an object");
    case FIELD_ARRAY:
        return (json_is_array(value) && items >= field->least && items <= field->limit) ||
               fail_invalid(error, "must be an array of %zu to %zu items", (size_t)field->least,
                            (size_t)field->limit);
    case FIELD_NUMBERS:
        return holds_only_numbers(value) || fail_invalid(error, "must be an array of numbers");
    }
    return fail(error, "has a type that is not known");
}

bool fields_check(const json_t *object, const char *path, const Field *fields, Error *error) {
    if (!json_is_object(object))
        return fail_invalid(error, "%s: must be an object", *path ? path : "the body");
    for (const Field *field = fields; field->name; field++) {
        const json_t *value = fields_get(object, field->name);
        bool ok =
            value ? check_value(value, field, error) : !field->required || fail_invalid(error, "is missing");
        if (!ok)
            return fail_within(error, "%s%s%s", path, *path ? "." : "", field->name);
    }
    return true;
}

json_t *fields_pick(const json_t *object, const char *const *names) {
    json_t *picked = json_object();
    for (; *names; names++)
        if (fields_get(object, *names))
            json_object_set(picked, *names, json_object_get(object, *names));
    return picked;
}
