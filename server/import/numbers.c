#include "server/import/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define DIGITS "0123456789"
#define MOST_BYTES 400

static char other(char mark) {
    return mark == '.' ? ',' : '.';
}

static char evident_mark(const char *text) {
    text += *text == '+';
    const char *first = strpbrk(text, ".,"), *second = first ? strpbrk(first + 1, ".,") : NULL;
    if (!first)
        return 0;
    if (second)
        return other(*first);
    size_t whole = (size_t)(first - text);
    bool could_group =
        whole >= 1 && whole <= 3 && *text != '0' && strspn(first + 1, DIGITS) == 3 && !first[4];
    return (char)(could_group ? 0 : *first);
}

/* The length of the separator at `text`, if three digits follow it. */
static size_t group_separator(const char *text, char mark) {
    const char *const separators[] = {mark == '.' ? "," : ".", " ", "'", "\xE2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(separators); i++)
        if (text_starts_with(text, separators[i]) && strspn(text + strlen(separators[i]), DIGITS) == 3)
            return strlen(separators[i]);
    return 0;
}

bool numbers_read(const char *text, char mark, double *number, Error *error) {
    char plain[MOST_BYTES], *end = plain, evident = evident_mark(text);
    mark = (char)(evident ? evident : mark);
    const char *rest = text + (*text == '+');
    if (!mark && strpbrk(text, ".,") && isdigit((unsigned char)*rest))
        return fail_invalid(error,
                            "'%s' is ambiguous: no number in the file shows whether that is a decimal mark "
                            "or groups thousands; give --decimal point or --decimal comma",
                            text);
    if (strlen(text) >= sizeof plain)
        return fail_invalid(error, "is too long for a number");
    while (isdigit((unsigned char)*rest)) {
        *end++ = *rest++;
        rest += isdigit((unsigned char)*rest) ? 0 : group_separator(rest, mark);
    }
    if (mark && *rest == mark) {
        *end++ = '.';
        rest++;
    }
    memcpy(end, rest, strlen(rest) + 1);
    *number = strtod(plain, &end);
    if (end == plain || *end || plain[strspn(plain, DIGITS ".eE+-")] || !isfinite(*number))
        return fail_invalid(error, "'%s' is not a number", text);
    return !signbit(*number) || fail_invalid(error, "'%s' is negative", text);
}

void numbers_survey(Marks *marks, const char *text) {
    char mark = evident_mark(text);
    marks->has_point |= mark == '.';
    marks->has_comma |= mark == ',';
}

static char choose_mark(const char *text, const Marks *marks, char delimiter) {
    if (marks->given || (marks->has_point && marks->has_comma))
        return marks->given;
    if (marks->has_point || marks->has_comma)
        return marks->has_point ? '.' : ',';
    /* The delimiter tells which country's spreadsheet saved it. */
    if (delimiter == ',' && !strchr(text, ','))
        return '.';
    return delimiter == ';' && !strchr(text, '.') ? ',' : 0;
}

bool numbers_read_cell(const char *text, const Marks *marks, char delimiter, double *number, Error *error) {
    return numbers_read(text, choose_mark(text, marks, delimiter), number, error);
}

bool numbers_read_method(const char *text, int *method, Error *error) {
    double number = *method;
    if (*text && (!numbers_read(text, '.', &number, error) || number < 1 || number > INT32_MAX ||
                  number != (int)number))
        return fail_invalid(error, "method: '%s' is not a whole number from 1 up", text);
    *method = (int)number;
    return true;
}

bool numbers_read_option(const char *decimal, char *mark, Error *error) {
    *mark = (char)(text_equal(decimal, "point") ? '.' : text_equal(decimal, "comma") ? ',' : 0);
    return !decimal || *mark || fail_invalid(error, "--decimal must be point or comma");
}
