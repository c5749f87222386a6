/* Strings and growing buffers. The caller frees every returned `char *`. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base.h"

/* Starts as {0}. `data` is NULL until the first append, and ends in a NUL after it. */
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_append(Buffer *buffer, const void *data, size_t size);
void buffer_append_text(Buffer *buffer, const char *text);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Takes `size` bytes off the start. */
void buffer_drop(Buffer *buffer, size_t size);
void buffer_free(Buffer *buffer);

/* A list that owns its strings. Starts as {0}; after the first addition `items` ends with NULL. */
typedef struct {
    char **items;
    size_t count;
} Texts;

void texts_add(Texts *texts, char *text);
/* Adds the items of a list that has commas or blanks between them. `list` may be NULL. */
void texts_add_items(Texts *texts, const char *list);
bool texts_have(const Texts *texts, const char *text);
void texts_free(Texts *texts);

typedef struct {
    char text[24];
} Digits;

Digits text_of_integer(long long number);

char *text_copy(const char *text);
char *text_format(const char *format, ...) PRINTF_LIKE(1);

/* Frees `*text`, and makes it a copy of `other`. Either may be NULL. */
void text_replace(char **text, const char *other);

/* Copies as much as fits into an array of char. */
#define text_store(array, text) ((void)snprintf(array, sizeof(array), "%s", text))

/* For a function like printf: prints its arguments into an array of char. */
#define text_store_arguments(array, format)                                                                  \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        vsnprintf(array, sizeof(array), format, arguments);                                                  \
        va_end(arguments);                                                                                   \
    } while (0)

/* False if either is NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* The start of the next line, or the text's end. A line ends with LF, CRLF or CR. */
const char *text_next_line(const char *line);

/* Lowers its ASCII letters in place, and returns it. */
char *text_lower(char *text);

/* Cuts white space off both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* Reads the whole of `text` as a decimal number within the bounds. */
bool text_to_number(const char *text, long long least, long long most, long long *number);

bool text_is_utf8(const char *text);
bool text_has_controls(const char *text);

/* One trimmed line of valid UTF-8, safe on a terminal: controls become spaces, bad bytes '?'. */
char *text_clean(const char *text);

/* A JSON string of the cleaned text. Unlike json_string, it takes any bytes. */
json_t *text_to_json(const char *text);

/* The string under `key`, borrowed, or NULL if there is none. */
const char *text_field(const json_t *object, const char *key);

/* Where `text` stands among `names`, which end with NULL; -1 if it does not. */
int text_index(const char *text, const char *const *names);

/* `names` ends with NULL. */
char *text_join(const char *const *names, const char *separator);

static inline const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Edits that turn one word into the other, for "did you mean". */
size_t text_distance(const char *a, const char *b);

/* For AUTO. */
#define auto_Buffer buffer_free
#define auto_Texts texts_free

static inline void auto_json_t(json_t **value) {
    json_decref(*value);
}
