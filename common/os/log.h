/* One cleaned line per message on standard error. Safe to call from any thread. */
#pragma once

#include "common/base.h"

#define LOG_LINE_BYTES 4096

typedef enum {
    LOG_DEBUG, /* only with --verbose */
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR,
} LogLevel;

/* Receives the messages in place of standard error: a child process hands its own to its parent. */
typedef void (*LogSink)(LogLevel level, const char *message);

void log_set_verbose(bool verbose);
void log_set_sink(LogSink sink);

void log_at(LogLevel level, const char *format, ...) PRINTF_LIKE(2);
#define log_debug(...) log_at(LOG_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
#define log_warning(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_error(...) log_at(LOG_ERROR, __VA_ARGS__)

/* A line that the next one replaces. It appears only on a terminal. For one thread only. */
void log_progress(const char *format, ...) PRINTF_LIKE(1);
void log_progress_clear(void);
