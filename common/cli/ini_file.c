#include "common/cli/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/files.h"

#define MAX_LINE_BYTES 4096

typedef struct {
    IniHandler *handler;
    void *context;
    char *rest;        /* not yet read */
    const char *value; /* of this line, with the blanks before it */
    int line, section_line;
    bool failed;
    Error *error;
} Parser;

/* Most builds of inih cut a line at 199 bytes, so it gets a line only up to its value. It also gets no
 * indent, which it would take for a continuation. */
static char *next_line(char *line, int capacity, void *stream) {
    Parser *parser = stream;
    if (parser->failed || !parser->rest)
        return NULL;
    parser->line++;
    char *start = text_trim(strsep(&parser->rest, "\n"));
    size_t length = *start == '#' || *start == ';' ? 0 : strcspn(start, *start == '[' ? "]" : "=:");
    length += length > 0 && start[length];
    if (strlen(start) >= MAX_LINE_BYTES || length >= (size_t)capacity) {
        parser->failed = true;
        error_set(parser->error, ERROR_INVALID, "longer than %d bytes, or %d before its value",
                  MAX_LINE_BYTES - 1, capacity - 1);
        return NULL;
    }
    parser->section_line = *start == '[' ? parser->line : parser->section_line;
    parser->value = start + length;
    *(char *)mempcpy(line, start, length) = '\0';
    return line;
}

/* Takes off a trailing comment and a pair of quotes, in place. */
static char *bare_value(char *text) {
    char *value = text + strspn(text, " \t");
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    for (char *c = closing ? closing : value; *c; c++) {
        if ((*c == '#' || *c == ';') && (c > text ? isspace((unsigned char)c[-1]) : *c == '#')) {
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

static int on_pair(void *user, const char *section, const char *name, const char *nothing) {
    Parser *parser = user;
    (void)nothing;
    char *copies[] = {text_copy(section), text_copy(name), text_copy(parser->value)};
    const IniPair pair = {plain_name(copies[0]),
                          plain_name(copies[1]),
                          name,
                          bare_value(copies[2]),
                          parser->value + strspn(parser->value, " \t"),
                          parser->line,
                          parser->section_line};
    if (!text_is_utf8(pair.value))
        error_set(parser->error, ERROR_INVALID, "the value of '%s' is not UTF-8; save the file as UTF-8",
                  pair.name);
    parser->failed = !text_is_utf8(pair.value) || !parser->handler(parser->context, &pair, parser->error);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        free(copies[i]);
    return 1; /* inih's result then reports syntax alone */
}

bool ini_text_read(const char *path, const char *text, IniHandler *handler, void *context, Error *error) {
    AUTO_FREE char *copy = text_copy(text);
    Parser parser = {.handler = handler, .context = context, .rest = copy, .error = error};
    int bad_line = ini_parse_stream(next_line, &parser, on_pair, &parser);
    if (bad_line != 0)
        return fail_invalid(error, "%s, line %d: expected 'name = value' or '[section]'", path, bad_line);
    return !parser.failed || fail_within(error, "%s, line %d", path, parser.line);
}

bool ini_file_read(const char *path, IniHandler *handler, void *context, Error *error) {
    AUTO_FREE char *text = file_read_text(path, INI_MOST_BYTES, error);
    return text && ini_text_read(path, text, handler, context, error);
}
