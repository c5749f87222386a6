#include "agent/shared/manifest/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define LARGEST ((uint64_t)1 << 53)

static bool read_number(const char *word, uint64_t *value, Error *error) {
    static const char SUFFIXES[] = "KMG";
    char *end = NULL;
    *value = strtoull(word, &end, 10);
    const char *suffix = *end && !end[1] ? strchr(SUFFIXES, toupper((unsigned char)*end)) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - SUFFIXES + 1) : 0;
    if (*end && !suffix)
        return fail_invalid(error, "'%s' is not a whole number such as 4096 or 16M", word);
    if (*value > LARGEST >> shift)
        return fail_invalid(error, "'%s' is too large", word);
    *value <<= shift;
    return true;
}

static bool read_name(const char *word, const Space *space, const Shape *shape, uint64_t *value,
                      Error *error) {
    if (!space)
        return fail_invalid(error, "expected a whole number, not '%s'", word);
    for (size_t i = 0; space->axes[i].name; i++) {
        if (strcasecmp(word, space->axes[i].name) == 0) {
            *value = shape->values[i] > 0 ? (uint64_t)shape->values[i] : 0;
            return true;
        }
    }
    *value = shape->local;
    return (strcasecmp(word, "local") == 0 && shape->local > 0) ||
           fail_invalid(error, "'%s' is neither a whole number nor a name under [tune]", word);
}

/* Multiplies first, so that the order of the factors does not matter. */
static bool evaluate(char *text, const Space *space, const Shape *shape, uint64_t *value, Error *error) {
    uint64_t products[2] = {1, 1}; /* above and below the line */
    for (char sign = '*'; sign;) {
        uint64_t factor = 0, *product = &products[sign == '/'];
        char *end = text + strcspn(text, "*/");
        sign = *end;
        *end = '\0';
        const char *word = text_trim(text);
        text = end + 1;
        if (!(isdigit((unsigned char)*word) ? read_number(word, &factor, error)
                                            : read_name(word, space, shape, &factor, error)))
            return false;
        if (factor == 0 || factor > LARGEST / *product)
            return fail_invalid(error, "'%s' makes the size %s", word, factor ? "too large" : "zero");
        *product *= factor;
    }
    *value = products[0] / products[1];
    return products[0] % products[1] == 0 ||
           fail_invalid(error, "%llu does not divide by %llu", (unsigned long long)products[0],
                        (unsigned long long)products[1]);
}

bool expression_evaluate(const char *text, const Space *space, const Shape *shape, uint64_t *values,
                         size_t most, Error *error) {
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    bool ok = true;
    memset(values, 0, most * sizeof *values);
    for (size_t i = 0; ok && rest; i++)
        ok = i < most ? evaluate(strsep(&rest, ","), space, shape, &values[i], error)
                      : fail_invalid(error, "'%s' has too many commas; write large numbers as 1000000 or 1M",
                                     text);
    return ok;
}
