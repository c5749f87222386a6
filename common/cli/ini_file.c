#include "common/cli/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/files.h"

#define MAX_FILE_BYTES MIB
#define MAX_LINE_BYTES 4096 /* a connection string with several hosts outgrows inih's 200 */

/* Debian's inih has this setting; elsewhere the limit is fixed and the symbol is absent. */
extern int ini_max_line __attribute__((weak)); // NOLINT(readability-redundant-declaration)

typedef struct {
    IniHandler *handler;
    void *context;
    const char *rest; /* not yet read */
    int line;
    bool failed;
    Error *error;
} Parser;

/* Hands inih a line without its indent, which inih would take for a continuation. */
static char *next_line(char *line, int capacity, void *stream) {
    Parser *parser = stream;
    if (parser->failed || !*parser->rest)
        return NULL;
    parser->line++;
    const char *start = parser->rest + strspn(parser->rest, " \t");
    size_t length = strcspn(start, "\n");
    parser->rest = start + length;

    parser->rest += *parser->rest == '\n';
    if (length >= (size_t)capacity) {
        parser->failed = true;
        error_set(parser->error, ERROR_INVALID, "longer than %d bytes", capacity - 1);
        return NULL;
    }
    *(char *)mempcpy(line, start, length) = '\0';
    return line;
}

/* Takes off a trailing "# comment" and a pair of quotes, in place. */
static char *bare_value(char *value) {
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    for (char *c = closing ? closing : value; *c; c++) {
        if (*c == '#' && (c == value || isspace((unsigned char)c[-1]))) {
            *c = '\0';
            break;
        }
    }
    value = text_trim(value);
    if (!closing || closing[1])
        return value;
    *closing = '\0';
    return value + 1;
}

/* Lower case, with dashes for underscores, in place. */
static char *plain_name(char *name) {
    for (char *c = name; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
    return text_trim(name);
}

static int on_pair(void *user, const char *section, const char *name, const char *value) {
    Parser *parser = user;
    char *copies[] = {text_copy(section), text_copy(name), text_copy(value ? value : "")};
    const IniPair pair = {plain_name(copies[0]), plain_name(copies[1]), name, bare_value(copies[2]),
                          parser->line};
    if (!text_is_utf8(pair.value))
        error_set(parser->error, ERROR_INVALID, "the value of '%s' is not UTF-8; save the file as UTF-8",
                  pair.name);
    parser->failed = !text_is_utf8(pair.value) || !parser->handler(parser->context, &pair, parser->error);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        free(copies[i]);
    return 1; /* inih's result then reports syntax alone */
}

static bool parse(Parser *parser, const char *path) {
    if (&ini_max_line)
        ini_max_line = MAX_LINE_BYTES;
    int bad_line = ini_parse_stream(next_line, parser, on_pair, parser);
    if (bad_line != 0)
        return fail_invalid(parser->error, "%s, line %d: expected 'name = value' or '[section]'", path,
                            bad_line);
    return !parser->failed || fail_within(parser->error, "%s, line %d", path, parser->line);
}

bool ini_file_read(const char *path, IniHandler *handler, void *context, Error *error) {
    AUTO_FREE char *text = file_read_text(path, MAX_FILE_BYTES, error);
    return text &&
           parse(&(Parser){.handler = handler, .context = context, .rest = text, .error = error}, path);
}
