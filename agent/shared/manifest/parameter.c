#include "agent/shared/manifest/parameter.h"

#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/shared/manifest/expression.h"
#include "common/text.h"

static const ScalarType TYPES[] = {
    {"char", 1, false, true},    {"uchar", 1, false, false}, {"short", 2, false, true},
    {"ushort", 2, false, false}, {"int", 4, false, true},    {"uint", 4, false, false},
    {"long", 8, false, true},    {"ulong", 8, false, false}, {"float", 4, true, true},
    {"double", 8, true, true},
};

static const char *const ROLES[] = {"in", "out", "inout", "local"};

const ScalarType *parameter_find_type(const char *name, size_t *width) {
    size_t letters = strcspn(name, "0123456789");
    long long number = 1;
    if (name[letters] && (!text_to_number(name + letters, 2, 16, &number) || (number & (number - 1)) != 0))
        return NULL;
    *width = (size_t)number;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strlen(TYPES[i].name) == letters && strncasecmp(name, TYPES[i].name, letters) == 0)
            return &TYPES[i];
    return NULL;
}

void parameter_store_integer(const ScalarType *type, uint64_t value, void *place) {
    const uint8_t byte = (uint8_t)value;
    const uint16_t half = (uint16_t)value;
    const uint32_t word = (uint32_t)value;
    const void *by_size[] = {[1] = &byte, [2] = &half, [4] = &word, [8] = &value};
    memcpy(place, by_size[type->size_bytes], type->size_bytes);
}

void parameter_store_float(const ScalarType *type, double value, void *place) {
    const float single = (float)value;
    memcpy(place, type->size_bytes == sizeof single ? (const void *)&single : &value, type->size_bytes);
}

static bool parse_float(const char *text, Parameter *parameter, Error *error) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || (*end && strcasecmp(end, "f") != 0) ||
        !(fabs(value) <= (parameter->type->size_bytes == 4 ? FLT_MAX : DBL_MAX)))
        return fail_invalid(error, "'%s' is not a %s such as 2.5", text, parameter->type->name);
    parameter_store_float(parameter->type, value, &parameter->scalar);
    return true;
}

static bool parse_integer(const char *text, Parameter *parameter, Error *error) {
    const ScalarType *type = parameter->type;
    uint64_t most = UINT64_MAX >> (64 - 8 * type->size_bytes + type->is_signed), size = 0;
    long long number = 0;
    if (!text_to_number(text, LLONG_MIN, LLONG_MAX, &number)) {
        if (!expression_evaluate(text, NULL, NULL, &size, 1, error))
            return false;
        number = (long long)size;
    }
    if (number < 0 ? !type->is_signed || (uint64_t) - (number + 1) > most : (uint64_t)number > most)
        return fail_invalid(error, "%s does not fit the type %s", text, type->name);
    parameter_store_integer(type, (uint64_t)number, &parameter->scalar);
    return true;
}

/* Cuts the first word off `*rest`. */
static const char *next_word(char **rest) {
    char *word = *rest + strspn(*rest, " \t"), *end = word + strcspn(word, " \t");
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

static bool parse_buffer(char *rest, Parameter *parameter, Error *error) {
    char *below = strcasestr(rest, "below");
    if (below && below > rest && isspace((unsigned char)below[-1])) {
        *below = '\0';
        if (parameter->type->is_float)
            return fail_invalid(error, "'below' is for buffers of integers");
        if (!expression_evaluate(below + strlen("below"), NULL, NULL, &parameter->below, 1, error))
            return false;
    }
    parameter->count = text_copy(rest);
    return true;
}

static bool parse(char *rest, Parameter *parameter, Error *error) {
    const char *word = next_word(&rest);
    while (parameter->role < ROLE_SCALAR && strcasecmp(word, ROLES[parameter->role]) != 0)
        parameter->role++;
    if (parameter->role != ROLE_SCALAR)
        word = next_word(&rest);
    rest = text_trim(rest);
    parameter->type = parameter_find_type(word, &parameter->width);
    if (!parameter->type || !*rest || (parameter->role == ROLE_SCALAR && parameter->width > 1))
        return fail_invalid(
            error,
            "expected a buffer, as in 'in float 16M' (or out, inout, local), or a scalar, as in 'uint 7'; %s",
            parameter->type ? "the size or the value is missing, or the scalar is a vector"
                            : "the type is unknown");
    if (parameter->role != ROLE_SCALAR)
        return parse_buffer(rest, parameter, error);
    return parameter->type->is_float ? parse_float(rest, parameter, error)
                                     : parse_integer(rest, parameter, error);
}

bool parameter_parse(const char *text, Parameter *parameter, Error *error) {
    AUTO_FREE char *copy = text_copy(text);
    *parameter = (Parameter){0};
    return parse(copy, parameter, error);
}
