/* What clpeak prints. Drivers and compilers print among it, so a line that means nothing is passed over. */
#include <ctype.h>
#include <string.h>

#include "server/import/clpeak.h"

typedef struct {
    Clpeak *clpeak;
    char *platform, *test, *unit; /* the last two are NULL outside a test */
    size_t line;
    bool has_own_words; /* many tools print "Device 0: ..." */
} Reader;

/* Where the text's name, spelt as an identifier, is not the one in clpeak's other formats. */
static const char *known_as(const char *name) {
    static const char *const NAMES[][2] = {
        {"Integer compute Fast 24bit", "integer_compute_fast"},
        {"Integer char (8bit) compute", "integer_compute_char"},
        {"Integer short (16bit) compute", "integer_compute_short"},
        {"enqueueWriteBuffer non-blocking", "enqueuewritebuffer_nonblocking"},
        {"enqueueReadBuffer non-blocking", "enqueuereadbuffer_nonblocking"},
        {"enqueueMapBuffer(for read)", "enqueuemapbuffer"},
        {"enqueueUnmap(after write)", "enqueueunmap"},
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcasecmp(name, NAMES[i][0]) == 0)
            return NAMES[i][1];
    return name;
}

/* "Device" or "Device 0" */
static bool is_numbered(const char *name, const char *word) {
    return text_starts_with(name, word) && !name[strlen(word) + strspn(name + strlen(word), " 0123456789")];
}

/* Cuts " (...)" off the end and gives what it held; NULL if there is none. */
static char *cut_brackets(char *text) {
    char *open = strrchr(text, '(');
    if (!open || open == text || open[-1] != ' ' || !text_ends_with(text, ")"))
        return NULL;
    open[-1] = open[strlen(open) - 1] = '\0';
    return open + 1;
}

static void read_driver(Clpeak *clpeak, char *value) {
    static const char *const SYSTEMS[] = {"(Linux", "(Win", "(Mac", "(Android", "(FreeBSD", "(unknown"};
    for (size_t i = 0; i < COUNT_OF(SYSTEMS); i++)
        if (strrchr(value, '(') && text_starts_with(strrchr(value, '('), SYSTEMS[i]))
            *strrchr(value, '(') = '\0';
    clpeak_set_driver(clpeak, value);
}

static void read_latency(Reader *reader, const char *name, char *value) {
    char *unit = strrchr(value, ' ');
    if (unit)
        *unit++ = '\0';
    clpeak_add_figure(reader->clpeak, name, "", unit ? unit : "us", value, reader->line);
}

static bool read_pair(Reader *reader, const char *name, char *value, Error *error) {
    Clpeak *clpeak = reader->clpeak;
    reader->has_own_words |= is_numbered(name, "Platform") || text_equal(name, "Backend") ||
                             strcasecmp(name, "Compute units") == 0;
    if (is_numbered(name, "Platform"))
        text_replace(&reader->platform, value);
    else if (text_equal(name, "Backend"))
        clpeak->method = 2;
    else if (is_numbered(name, "Device") &&
             !clpeak_start_device(clpeak, reader->platform, value, reader->line, error))
        return false;
    if (!clpeak->has_device || is_numbered(name, "Platform") || is_numbered(name, "Device") ||
        text_equal(name, "Backend"))
        text_replace(&reader->test, NULL);
    else if (strcasecmp(name, "Driver version") == 0)
        read_driver(clpeak, value);
    else if (strcasecmp(name, "Kernel launch latency") == 0)
        read_latency(reader, name, value);
    else if (reader->test && *value && strcasecmp(name, "warning") != 0)
        clpeak_add_figure(clpeak, known_as(reader->test), known_as(name), reader->unit, value, reader->line);
    else
        clpeak_set_property(clpeak, name, value);
    return true;
}

static bool read_part(Reader *reader, char *text, Error *error) {
    char *colon = strchr(text, ':'), *unit = NULL;
    if (colon) {
        *colon = '\0';
        return read_pair(reader, text_trim(text), text_trim(colon + 1), error);
    }
    if ((unit = cut_brackets(text_trim(text))) && isalpha((unsigned char)*unit) && !strchr(unit, ' ')) {
        text_replace(&reader->test, text_trim(text));
        text_replace(&reader->unit, unit);
    }
    return true;
}

/* Logs that were joined may lack a line break before "Platform:". */
static bool read_line(Reader *reader, char *text, Error *error) {
    char *glued = strstr(text, "usPlatform:");
    AUTO_FREE char *first = allocated(strndup(text, glued ? (size_t)(glued + 2 - text) : SIZE_MAX));
    return read_part(reader, first, error) && (!glued || read_part(reader, glued + 2, error));
}

bool clpeak_read_text(Clpeak *clpeak, const char *text, Error *error) {
    Reader reader = {.clpeak = clpeak, .platform = text_copy("")};
    bool ok = true;
    clpeak->method = 1;
    for (; ok && *text; text = text_next_line(text)) {
        AUTO_FREE char *line = allocated(strndup(text, strcspn(text, "\r\n")));
        reader.line++;
        ok = read_line(&reader, line, error);
    }
    free(reader.platform);
    free(reader.test);
    free(reader.unit);
    return ok &&
           ((clpeak->has_device && reader.has_own_words) || fail_as(error, ERROR_ABSENT, "names no device"));
}
