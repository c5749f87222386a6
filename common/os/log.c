#include "common/os/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"

#define ERASE_LINE "\r\033[K"
/* A progress line that wrapped could not be erased. */
#define WITHOUT_WRAPPING(text) "\033[?7l" text "\033[?7h"

static LogLevel least_level = LOG_INFO;
static LogSink log_sink;
static bool progress_shown;

void log_set_verbose(bool verbose) {
    least_level = verbose ? LOG_DEBUG : LOG_INFO;
}

void log_set_sink(LogSink sink) {
    log_sink = sink;
}

static char *clean_line(const char *format, va_list arguments) {
    char line[LOG_LINE_BYTES];
    vsnprintf(line, sizeof line, format, arguments);
    return text_clean(line);
}

void log_at(LogLevel level, const char *format, ...) {
    static const char *const PREFIXES[] = {"", "", "warning: ", "error: "};
    if (level < least_level && !log_sink)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = clean_line(format, arguments);
    va_end(arguments);
    if (log_sink) {
        log_sink(level, line);
    } else {
        log_progress_clear();
        fprintf(stderr, "%s%s\n", PREFIXES[level], line);
    }
    free(line);
}

void log_progress(const char *format, ...) {
    if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = clean_line(format, arguments);
    va_end(arguments);
    fprintf(stderr, ERASE_LINE WITHOUT_WRAPPING("%s"), line);
    progress_shown = true;
    free(line);
}

void log_progress_clear(void) {
    if (!progress_shown)
        return;
    fputs(ERASE_LINE, stderr);
    progress_shown = false;
}
