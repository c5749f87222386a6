#include "common/units.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

#define GAPS " _-.*()[]"

/* The shortest first. Each may also end in s, unless it is a symbol. */
static const char *const TIMES[][6] = {
    {"ps", "psec", "picosecond"},
    {"cycle", "clk", "clock", "tick"},
    {"ns", "nsec", "nanosecond"},
    {"us", "\xC2\xB5s", "\xCE\xBCs", "usec", "microsecond"},
    {"ms", "msec", "millisecond", "milli"},
    {"s", "sec", "second"},
    {"min", "minute"},
    {"h", "hr", "hour"},
    {"day"},
};

static bool is_word(const char *text, size_t length, const char *word) {
    size_t own = strlen(word);
    return strncasecmp(text, word, own) == 0 &&
           (length == own || (length == own + 1 && word[own - 1] != 's' && own > 1 &&
                              tolower((unsigned char)text[own]) == 's'));
}

/* Its place among the TIMES, or -1. */
static int time_of(const char *text, size_t length) {
    for (size_t i = 0; i < COUNT_OF(TIMES); i++)
        for (const char *const *word = TIMES[i]; *word; word++)
            if (is_word(text, length, *word))
                return (int)i;
    return -1;
}

/* The words above and below the line. "GB s-1" and "GB per s" have one too. */
typedef struct {
    int above, below; /* among the TIMES, or -1 */
    bool has_energy;
} Fraction;

static Fraction read_fraction(const char *unit) {
    Fraction fraction = {-1, -1, false};
    bool is_below = false;
    for (const char *word = unit; *(word += strspn(word, GAPS));) {
        size_t length = max_u64(strcspn(word, GAPS "/^"), 1);
        bool is_inverse = text_starts_with(word + length, "-1") || text_starts_with(word + length, "^-1");
        int time = time_of(word, length), *place = is_below || is_inverse ? &fraction.below : &fraction.above;
        *place = *place < 0 ? time : *place;
        fraction.has_energy |= !is_below && (is_word(word, length, "j") || is_word(word, length, "joule"));
        is_below |= *word == '/' || is_word(word, length, "per");
        word += length;
    }
    return fraction;
}

/* ns/day is simulated time, and so a speed. hour/ns is its inverse. */
bool unit_is_lower_better(const char *unit) {
    Fraction fraction = read_fraction(unit);
    return fraction.above > fraction.below || (fraction.has_energy && fraction.below < 0);
}

/* A prefix and what is counted, as in Gbytes or TFLOPS. False if the word is none such. */
static bool append_amount(const char *word, size_t length, bool is_rate, Buffer *usual) {
    static const struct {
        const char *theirs, *ours;
        bool is_rate;
    } AMOUNTS[] = {{"byte", "B", false},    {"bytes", "B", false},   {"bit", "b", false},
                   {"bits", "b", false},    {"flop", "FLOP", false}, {"op", "OP", false},
                   {"flops", "FLOP", true}, {"ops", "OP", true}};
    size_t prefix = length > 1 && strchr("kmgtp", tolower((unsigned char)*word))
                        ? 1 + (tolower((unsigned char)word[1]) == 'i')
                        : 0;
    const char *rest = word + prefix, *ours = NULL;
    bool adds_rate = false;
    length -= prefix;
    for (size_t i = 0; i < COUNT_OF(AMOUNTS); i++) {
        if (strlen(AMOUNTS[i].theirs) == length && strncasecmp(rest, AMOUNTS[i].theirs, length) == 0) {
            ours = AMOUNTS[i].ours;
            adds_rate = AMOUNTS[i].is_rate;
        }
    }
    /* Only the letter's case tells bytes from bits, and gb/s may be either. */
    if (tolower((unsigned char)*rest) == 'b' &&
        (length == 1 || (length == 3 && strncasecmp(rest + 1, "ps", 2) == 0))) {
        ours = *rest == 'B' ? "B" : isupper((unsigned char)*word) ? "b" : NULL;
        adds_rate = length == 3;
    }
    if (ours && prefix)
        buffer_format(usual, "%c%s%s%s", toupper((unsigned char)*word), prefix == 2 ? "i" : "", ours,
                      adds_rate && !is_rate ? "/s" : "");
    return ours && prefix;
}

char *unit_usual_spelling(const char *unit) {
    Buffer usual = {0};
    bool is_rate = read_fraction(unit).below >= 0, is_after_word = false;
    buffer_append_text(&usual, "");
    for (const char *word = unit; *(word += strspn(word, " "));) {
        size_t length = max_u64(strcspn(word, " /"), 1);
        bool is_line = *word == '/' || is_word(word, length, "per");
        /* MS/s counts samples. */
        int time = length == 2 && isupper((unsigned char)word[1]) && is_rate ? -1 : time_of(word, length);
        buffer_append_text(&usual, is_line ? "/" : is_after_word ? " " : "");
        if (time >= 0 && strcmp(TIMES[time][0], "cycle") != 0)
            buffer_append_text(&usual, TIMES[time][0]);
        else if (!is_line && !append_amount(word, length, is_rate, &usual))
            buffer_append(&usual, word, length);
        is_after_word = !is_line;
        word += length;
    }
    return usual.data;
}

bool unit_is_same(const char *one, const char *other) {
    if (text_equal(one, other))
        return true;
    AUTO_FREE char *first = unit_usual_spelling(one), *second = unit_usual_spelling(other);
    for (const char *a = first, *b = second; *a && *b; a++, b++)
        if (*a != *b && (*a == 'B' || *b == 'B') && !isalpha((unsigned char)a[1]))
            return false;
    return strcasecmp(first, second) == 0;
}
