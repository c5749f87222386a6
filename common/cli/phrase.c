#include "common/cli/phrase.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/text.h"

size_t phrase_word_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

int phrase_take_word(const char **text, const char *const *words) {
    *text += strspn(*text, " \t");
    for (int i = 0; words[i]; i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(*text, words[i], length) == 0 &&
            !(isalpha((unsigned char)*words[i]) && phrase_word_length(*text + length))) {
            *text += length;
            return i;
        }
    }
    return -1;
}

static double take_unit_s(const char **text) {
    if (phrase_take_word(text, NAMES("s", "sec", "secs", "second", "seconds")) >= 0)
        return 1;
    if (phrase_take_word(text, NAMES("m", "min", "mins", "minute", "minutes")) >= 0)
        return 60;
    if (phrase_take_word(text, NAMES("h", "hr", "hrs", "hour", "hours")) >= 0)
        return 3600;
    if (phrase_take_word(text, NAMES("d", "day", "days")) >= 0)
        return 86400;
    if (phrase_take_word(text, NAMES("w", "week", "weeks")) >= 0)
        return 7 * 86400;
    return phrase_take_word(text, NAMES("y", "year", "years")) >= 0 ? 365 * 86400 : 0;
}

bool phrase_read_span(const char *text, double *seconds, Error *error) {
    const char *rest = text + strspn(text, " \t");
    bool ok = *rest;
    for (*seconds = 0; ok && *rest; rest += strspn(rest, " \t")) {
        AUTO_FREE char *digits = text_format("%.*s", (int)strspn(rest, "0123456789."), rest);
        char *end = digits;
        double number = strtod(digits, &end);
        rest += end - digits;
        double unit_s = take_unit_s(&rest);
        ok = end > digits && (unit_s > 0 || (number == 0 && !*rest));
        *seconds += number * unit_s;
    }
    return ok ||
           fail_invalid(error, "expected a time with its unit, such as 90s, 30m, 1.5h or 1d, not '%s'", text);
}
