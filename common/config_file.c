#include "common/config_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"

#define MAX_FILE_BYTES MIB
#define MAX_LINE_BYTES 4096 /* a connection string with several hosts outgrows inih's 200 */
#define UTF8_BOM "\xef\xbb\xbf"

/* Debian's inih has this setting; elsewhere the limit is fixed and the symbol is absent. */
extern int ini_max_line __attribute__((weak)); // NOLINT(readability-redundant-declaration)

typedef struct {
    Settings *settings;
    const char *program;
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
    size_t length = strcspn(start, "\r\n");
    parser->rest = start + length;
    parser->rest += *parser->rest == '\r';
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

static bool add_pair(Parser *parser, const char *section, const char *name, const char *value) {
    if (*section && !text_equal(section, parser->program))
        return text_equal(section, "agent") || text_equal(section, "server") ||
               fail_invalid(parser->error, "unknown section [%s]; use [%s]", section, parser->program);
    const Option *option = settings_find_option(parser->settings, name, parser->error);
    if (!option)
        return false;
    if (!text_is_utf8(value))
        return fail_invalid(parser->error, "the value of '%s' is not UTF-8; save the file as UTF-8", name);
    return settings_add(parser->settings, option, SOURCE_FILE, value, parser->error);
}

static int on_pair(void *user, const char *section, const char *name, const char *value) {
    Parser *parser = user;
    char *copies[] = {text_copy(section), text_copy(name), text_copy(value ? value : "")};
    parser->failed = !add_pair(parser, plain_name(copies[0]), plain_name(copies[1]), bare_value(copies[2]));
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        free(copies[i]);
    return 1; /* inih's result then reports syntax alone */
}

static bool parse(Parser *parser, const char *path, const Buffer *content) {
    if (strlen(content->data) != content->size)
        return fail_invalid(parser->error, "%s is UTF-16 or not text; save it as UTF-8", path);
    parser->rest = content->data + (text_starts_with(content->data, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
    if (&ini_max_line)
        ini_max_line = MAX_LINE_BYTES;
    int bad_line = ini_parse_stream(next_line, parser, on_pair, parser);
    if (bad_line != 0)
        return fail_invalid(parser->error, "%s, line %d: expected 'name = value' or '[%s]'", path, bad_line,
                            parser->program);
    return !parser->failed || fail_within(parser->error, "%s, line %d", path, parser->line);
}

static char *default_path(const char *program) {
    char *folder = geteuid() == 0 ? NULL : folder_of_user("XDG_CONFIG_HOME", ".config");
    char *path = folder ? text_format("%s/clfleet/%s.ini", folder, program) : NULL;
    free(folder);
    if (path && access(path, F_OK) == 0)
        return path;
    free(path);
    path = text_format("/etc/clfleet/%s.ini", program);
    if (file_exists(path))
        return path;
    free(path);
    return NULL;
}

bool config_file_load(Settings *settings, const char *program, Error *error) {
    const char *chosen = settings_get(settings, "config");
    char *path = chosen ? text_copy(chosen) : default_path(program);
    Parser parser = {.settings = settings, .program = program, .error = error};
    Buffer content = {0};
    bool ok = !path || (file_read(path, MAX_FILE_BYTES, &content, error) && parse(&parser, path, &content));
    buffer_free(&content);
    free(path);
    return ok;
}
