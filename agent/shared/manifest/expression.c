#include "agent/shared/manifest/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define LARGEST ((int64_t)1 << 53)
#define MOST_DEPTH 16
#define BLANKS " \t"

typedef struct {
    const char *rest;
    Scope scope;
    int depth;
    Error *error;
} Parser;

static bool read_number(const char *word, int64_t *value, Error *error) {
    static const char SUFFIXES[] = "KMG";
    char *end = NULL;
    *value = strtoll(word, &end, 10);
    const char *suffix = *end && !end[1] ? strchr(SUFFIXES, toupper((unsigned char)*end)) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - SUFFIXES + 1) : 0;
    if (*end && !suffix)
        return fail_invalid(error, "'%s' is not a whole number such as 4096 or 16M", word);
    if (*value > LARGEST >> shift)
        return fail_invalid(error, "'%s' is too large", word);
    *value <<= shift;
    return true;
}

static bool read_name(const char *word, const Scope *scope, int64_t *value, Error *error) {
    AUTO_FREE char *name = text_lower(text_copy(word));
    const Space *space = scope->space;
    *value = json_integer_value(json_object_get(scope->sizes, name));
    if (json_object_get(scope->sizes, name))
        return true;
    if (!space)
        return fail_invalid(error, "expected a whole number or a name under [sizes], not '%s'", word);
    for (size_t i = 0; space->axes[i].name; i++) {
        if (text_equal(name, space->axes[i].name)) {
            *value = scope->shape->values[i];
            return true;
        }
    }
    *value = (int64_t)scope->shape->local;
    return (text_equal(name, "local") && *value > 0) ||
           fail_invalid(error, "'%s' is neither a whole number nor a name under [sizes] or [tune]", word);
}

/* The sign, if it is one of those and comes next; else 0. */
static char take(Parser *parser, const char *signs) {
    parser->rest += strspn(parser->rest, BLANKS);
    return (char)(*parser->rest && strchr(signs, *parser->rest) ? *parser->rest++ : 0);
}

static bool read_sum(Parser *parser, int64_t *value);

// NOLINTBEGIN(misc-no-recursion): MOST_DEPTH bounds it
static bool read_factor(Parser *parser, int64_t *value, bool *is_enclosed) {
    if ((*is_enclosed = take(parser, "("))) {
        bool ok =
            (++parser->depth <= MOST_DEPTH || fail_invalid(parser->error, "it has too many parentheses")) &&
            read_sum(parser, value) &&
            (take(parser, ")") || fail_invalid(parser->error, "a '(' is not closed"));
        parser->depth--;
        return ok;
    }
    size_t length = strcspn(parser->rest, "+-*/()");
    AUTO_FREE char *copy = allocated(strndup(parser->rest, length));
    const char *word = text_trim(copy);
    parser->rest += length;
    return isdigit((unsigned char)*word) ? read_number(word, value, parser->error)
                                         : read_name(word, &parser->scope, value, parser->error);
}

/* Multiplies first, so that the order of the factors does not matter. But (N + 15) / 16 rounds down, as in C.
 */
static bool read_product(Parser *parser, int64_t *value) {
    int64_t above = 1, below = 1;
    bool was_enclosed = false;
    for (char sign = '*'; sign; sign = take(parser, "*/")) {
        int64_t factor = 0, *product = sign == '/' ? &below : &above;
        bool rounds_down = was_enclosed && sign == '/' && below == 1;
        if (!read_factor(parser, &factor, &was_enclosed))
            return false;
        if (sign == '/' && factor <= 0)
            return fail_invalid(parser->error, "it divides by %lld", (long long)factor);
        if (rounds_down)
            above /= factor;
        else if (__builtin_mul_overflow(*product, factor, product) || *product > LARGEST ||
                 *product < -LARGEST)
            return fail_invalid(parser->error, "%lld makes the size too large", (long long)factor);
    }
    *value = above / below + (parser->scope.rounds_up && above % below > 0);
    return above % below == 0 || parser->scope.rounds_up ||
           fail_invalid(parser->error, "%lld does not divide by %lld", (long long)above, (long long)below);
}

static bool read_sum(Parser *parser, int64_t *value) {
    *value = 0;
    for (char sign = take(parser, "-") ? '-' : '+'; sign; sign = take(parser, "+-")) {
        int64_t term = 0;
        if (!read_product(parser, &term))
            return false;
        *value += sign == '-' ? -term : term;
        if (llabs(*value) > LARGEST)
            return fail_invalid(parser->error, "%lld makes the size too large", (long long)term);
    }
    return true;
}
// NOLINTEND(misc-no-recursion)

bool expression_evaluate(const char *text, Scope scope, int64_t *value, Error *error) {
    Parser parser = {text, scope, .error = error};
    return read_sum(&parser, value) &&
           (!*parser.rest || fail_invalid(error, "expected + - * or / before '%s'", parser.rest));
}

static bool evaluate_size(const char *text, Scope scope, uint64_t *size, Error *error) {
    int64_t value = 0;
    bool ok = expression_evaluate(text, scope, &value, error) &&
              (value > 0 || fail_invalid(error, "'%s' makes the size %s", text, value ? "negative" : "zero"));
    *size = ok ? (uint64_t)value : 0;
    return ok;
}

bool expression_evaluate_sizes(const char *text, Scope scope, uint64_t *values, size_t most, Error *error) {
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    bool ok = true;
    memset(values, 0, most * sizeof *values);
    for (size_t i = 0; ok && rest; i++)
        ok =
            i < most && !(i > 0 && rest[0] == '0' && isdigit((unsigned char)rest[1]))
                ? evaluate_size(text_trim(strsep(&rest, ",")), scope, &values[i], error)
                : fail_invalid(error, "'%s' has too many commas; write large numbers as 1000000 or 1M", text);
    return ok;
}
