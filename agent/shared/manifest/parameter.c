#include "agent/shared/manifest/parameter.h"

#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define HALF_MAX 65504
#define HALF_SIGN 0x8000
#define HALF_FRACTIONS 1024       /* in each power of two */
#define HALF_LEAST_EXPONENT (-24) /* of its last bit */
#define HALF_INFINITY 0x7C00

static const ScalarType TYPES[] = {
    {"char", 1, false, true},    {"uchar", 1, false, false}, {"short", 2, false, true},
    {"ushort", 2, false, false}, {"int", 4, false, true},    {"uint", 4, false, false},
    {"long", 8, false, true},    {"ulong", 8, false, false}, {"float", 4, true, true},
    {"double", 8, true, true},   {"half", 2, true, true},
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

/* A half's bits count its values in order, so a fraction that rounds up carries into the exponent. */
static uint16_t half_of(double value) {
    int exponent = value == 0 ? HALF_LEAST_EXPONENT : (int)fmax(ilogb(value) - 10, HALF_LEAST_EXPONENT);
    long bits =
        lrint(ldexp(fabs(value), -exponent)) + (long)(exponent - HALF_LEAST_EXPONENT) * HALF_FRACTIONS;
    return (uint16_t)(bits | (signbit(value) ? HALF_SIGN : 0));
}

static double value_of_half(uint16_t half) {
    int bits = half & ~HALF_SIGN, steps = bits < HALF_FRACTIONS ? 0 : bits / HALF_FRACTIONS - 1;
    double size =
        bits >= HALF_INFINITY ? NAN : ldexp(bits - steps * HALF_FRACTIONS, steps + HALF_LEAST_EXPONENT);
    return half & HALF_SIGN ? -size : size;
}

void parameter_store_float(const ScalarType *type, double value, void *place) {
    const float single = (float)value;
    if (type->size_bytes == sizeof(uint16_t))
        parameter_store_integer(type, half_of(value), place);
    else
        memcpy(place, type->size_bytes == sizeof single ? (const void *)&single : &value, type->size_bytes);
}

double parameter_load_float(const ScalarType *type, const void *place) {
    return type->size_bytes == sizeof(uint16_t) ? value_of_half(*(const uint16_t *)place)
           : type->size_bytes == sizeof(float)  ? *(const float *)place
                                                : *(const double *)place;
}

static bool parse_float(const char *text, Parameter *parameter, Error *error) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || (*end && strcasecmp(end, "f") != 0) ||
        !(fabs(value) <= (parameter->type->size_bytes == 2   ? HALF_MAX
                          : parameter->type->size_bytes == 4 ? FLT_MAX
                                                             : DBL_MAX)))
        return fail_invalid(error, "'%s' is not a %s such as 2.5", text, parameter->type->name);
    parameter_store_float(parameter->type, value, &parameter->scalar);
    return true;
}

static bool parse_integer(const char *text, Scope scope, Parameter *parameter, Error *error) {
    const ScalarType *type = parameter->type;
    uint64_t most = UINT64_MAX >> (64 - 8 * type->size_bytes + type->is_signed);
    int64_t size = 0;
    long long number = 0;
    if (!text_to_number(text, LLONG_MIN, LLONG_MAX, &number)) {
        if (!expression_evaluate(text, scope, &size, error))
            return false;
        number = size;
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

static bool check_image(char *rest, Parameter *parameter, Error *error) {
    char *last = strrchr(rest, ' ');
    parameter->is_normalised =
        last && (strcasecmp(last, " normalised") == 0 || strcasecmp(last, " normalized") == 0);
    if (last && parameter->is_normalised)
        *last = '\0';
    if (parameter->role == ROLE_LOCAL || parameter->width > 4 || parameter->type->size_bytes > 4)
        return fail_invalid(
            error, "an image must be in, out or inout, and have 1, 2 or 4 channels of up to 32 bits");
    return !parameter->is_normalised || (!parameter->type->is_float && parameter->type->size_bytes < 4) ||
           fail_invalid(error, "'normalised' is for images of char, uchar, short or ushort");
}

static bool parse_buffer(char *rest, Scope scope, Parameter *parameter, Error *error) {
    if (parameter->dimensions && !check_image(rest, parameter, error))
        return false;
    char *below = strcasestr(rest, "below");
    if (below && below > rest && isspace((unsigned char)below[-1]) && below[strlen("below")] != '_') {
        *below = '\0';
        if (parameter->type->is_float)
            return fail_invalid(error, "'below' is for buffers of integers");
        if (!expression_evaluate_sizes(below + strlen("below"), scope, &parameter->below, 1, error))
            return false;
    }
    parameter->count = text_copy(rest);
    return true;
}

static bool parse(char *rest, Scope scope, Parameter *parameter, Error *error) {
    const char *word = next_word(&rest);
    while (parameter->role < ROLE_SCALAR && strcasecmp(word, ROLES[parameter->role]) != 0)
        parameter->role++;
    if (parameter->role != ROLE_SCALAR)
        word = next_word(&rest);
    parameter->dimensions = parameter->role == ROLE_SCALAR     ? 0
                            : strcasecmp(word, "image2d") == 0 ? 2
                            : strcasecmp(word, "image3d") == 0 ? 3
                                                               : 0;
    if (parameter->dimensions)
        word = next_word(&rest);
    rest = text_trim(rest);
    parameter->type = parameter_find_type(word, &parameter->width);
    if (!parameter->type || !*rest || (parameter->role == ROLE_SCALAR && parameter->width > 1))
        return fail_invalid(error,
                            "expected a buffer, as in 'in float 16M' (or out, inout, local), an image, as in "
                            "'in image2d float4 640, 480', or a scalar, as in 'uint 7'; %s",
                            parameter->type ? "the size or the value is missing, or the scalar is a vector"
                                            : "the type is unknown");
    if (parameter->role != ROLE_SCALAR)
        return parse_buffer(rest, scope, parameter, error);
    return parameter->type->is_float ? parse_float(rest, parameter, error)
                                     : parse_integer(rest, scope, parameter, error);
}

bool parameter_parse(const char *text, Scope scope, Parameter *parameter, Error *error) {
    AUTO_FREE char *copy = text_copy(text);
    *parameter = (Parameter){0};
    return parse(copy, scope, parameter, error);
}
