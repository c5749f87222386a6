/* Writes HTML in which users' text stays text. */
#pragma once

#include "common/text.h"

/* Appends the markup, with each {} replaced by the next text, escaped. A NULL text is a dash. */
#define html(page, markup, ...) html_fill(page, markup, (const char *const[]){__VA_ARGS__})
void html_fill(Buffer *page, const char *markup, const char *const *texts);

typedef struct {
    char text[120];
} Words;

Words words_format(const char *format, ...) PRINTF_LIKE(1);

/* Four digits or all whole ones; a dash for NAN. */
Words words_of_number(double number);

/* A fraction, such as "-3.2%". */
Words words_of_change(double change);

/* Such as "2026-12-01 03:00", from RFC 3339 in UTC; a dash for NULL. */
Words words_of_time(const char *time);

/* A number, a text or a list of those, as far as it fits; a dash for NULL. */
Words words_of_value(const json_t *value);

/* NAN if there is no number under that key. */
double html_number(const json_t *object, const char *key);
