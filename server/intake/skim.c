#include "server/intake/skim.h"

#include <string.h>

#include "common/documents/document.h"
#include "common/text.h"

#define SPACE " \t\r\n"
#define DEPTH_OF_RESULT 3
/* With these, no number can overflow a double, which the parser would refuse. */
#define MOST_DIGITS 40
#define MOST_EXPONENT_DIGITS 2

/* Each of these gives the end of what it skips, or NULL if that is not there. */

static const char *skip_digits(const char *c, long most) {
    const char *start = c;
    while (*c >= '0' && *c <= '9')
        c++;
    return c > start && c - start <= most ? c : NULL;
}

static const char *skip_number(const char *c) {
    c += *c == '-';
    c = *c == '0' ? c + 1 : skip_digits(c, MOST_DIGITS);
    if (c && *c == '.')
        c = skip_digits(c + 1, MOST_DIGITS);
    if (c && (*c == 'e' || *c == 'E'))
        c = skip_digits(c + 1 + (c[1] == '+' || c[1] == '-'), MOST_EXPONENT_DIGITS);
    return c;
}

static const char *skip_mark(const char *c, char mark) {
    while (*c && *c <= ' ' && strchr(SPACE, *c))
        c++;
    return *c == mark ? c + 1 : NULL;
}

/* From after a key to the end of its value. */
static const char *skip_numbers(const char *c) {
    c = skip_mark(c, ':');
    for (const char *next = c ? skip_mark(c, '[') : NULL; next; next = skip_mark(c, ',')) {
        if (!(c = skip_number(*next > ' ' ? next : next + strspn(next, SPACE))))
            return NULL;
        if (skip_mark(c, ']'))
            return skip_mark(c, ']');
    }
    return NULL;
}

static const char *skip_string(const char *c) {
    for (c++; *c && *c != '"'; c++)
        c += *c == '\\' && c[1];
    return c + (*c == '"');
}

static Buffer without_samples(const char *body, size_t size) {
    Buffer lean = {0};
    const char *copied = body;
    bool in_results = false;
    long depth = 0;
    for (const char *c = body; *c;) {
        if (*c != '"') {
            depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
            c++;
            continue;
        }
        if (depth == 1)
            in_results = text_starts_with(c, "\"results\"");
        bool is_samples =
            in_results && depth == DEPTH_OF_RESULT && c[1] == 's' && text_starts_with(c, "\"samples\"");
        c = skip_string(c);
        const char *end = is_samples ? skip_numbers(c) : NULL;
        if (end) {
            buffer_append(&lean, copied, (size_t)(c - copied));
            buffer_append_text(&lean, ":[]");
            copied = c = end;
        }
    }
    buffer_append(&lean, copied, size - (size_t)(copied - body));
    return lean;
}

json_t *skim_parse(const char *body, size_t size, Error *error) {
    /* Only so long a body can hold too many values, and samples count. */
    if (size > DOCUMENT_MOST_VALUES)
        return document_parse(body, size, error);
    Buffer lean = without_samples(body, size);
    json_t *document = document_parse(lean.data, lean.size, error);
    buffer_free(&lean);
    /* An error must name its place in the body as it was sent. */
    return document ? document : document_parse(body, size, error);
}
