#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_CHARACTER_BYTES 4 /* in UTF-8 */

void buffer_append(Buffer *buffer, const void *data, size_t size) {
    size_t needed = buffer->size + size + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = max_u64(needed, 2 * buffer->capacity);
        buffer->data = allocated(realloc(buffer->data, buffer->capacity));
    }
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_append_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_append(buffer, allocated(length < 0 ? NULL : text), (size_t)length);
}

void buffer_drop(Buffer *buffer, size_t size) {
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size + 1);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void texts_add(Texts *texts, char *text) {
    texts->items = allocated(reallocarray(texts->items, texts->count + 2, sizeof *texts->items));
    texts->items[texts->count++] = text;
    texts->items[texts->count] = NULL;
}

bool texts_have(const Texts *texts, const char *text) {
    return texts->count > 0 && text_index(text, (const char *const *)texts->items) >= 0;
}

void texts_free(Texts *texts) {
    for (size_t i = 0; i < texts->count; i++)
        free(texts->items[i]);
    free(texts->items);
    *texts = (Texts){0};
}

void texts_add_items(Texts *texts, const char *list) {
    for (; list && *(list += strspn(list, ", \t")); list += strcspn(list, ", \t"))
        texts_add(texts, allocated(strndup(list, strcspn(list, ", \t"))));
}

Digits text_of_integer(long long number) {
    Digits digits;
    snprintf(digits.text, sizeof digits.text, "%lld", number);
    return digits;
}

char *text_copy(const char *text) {
    return allocated(strdup(text));
}

char *text_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

bool text_equal(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_next_line(const char *line) {
    line += strcspn(line, "\r\n");
    line += *line == '\r';
    return line + (*line == '\n');
}

char *text_lower(char *text) {
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool text_to_number(const char *text, long long least, long long most, long long *number) {
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || value < least || value > most)
        return false;
    *number = value;
    return true;
}

static bool is_utf8(const char *bytes, size_t size) {
    AUTO(json_t) *string = json_stringn(bytes, size);
    return string;
}

bool text_is_utf8(const char *text) {
    return is_utf8(text, strlen(text));
}

/* The bytes of the control character that `text` starts with, of ASCII or of Latin-1; 0 if there is none. */
static size_t control_length(const char *text) {
    if (*text == '\xc2')
        return (text[1] & 0xe0) == 0x80 ? 2 : 0;
    return (unsigned char)*text < ' ' || *text == '\x7f';
}

bool text_has_controls(const char *text) {
    while (*text && !control_length(text))
        text++;
    return *text;
}

char *text_clean(const char *text) {
    char *clean = text_copy(text), *end = clean;
    for (bool is_valid = text_is_utf8(text); *text;) {
        size_t length = 1, most = strnlen(text, MOST_CHARACTER_BYTES);
        while (!is_valid && length <= most && !is_utf8(text, length))
            length++;
        if (control_length(text) || length > most) {
            *end++ = control_length(text) ? ' ' : '?';
            text += max_u64(control_length(text), 1);
        } else {
            end = mempcpy(end, text, length);
            text += length;
        }
    }
    *end = '\0';
    const char *start = text_trim(clean);
    return memmove(clean, start, strlen(start) + 1);
}

json_t *text_to_json(const char *text) {
    AUTO_FREE char *clean = text_clean(text);
    return json_string(clean);
}

const char *text_field(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

size_t text_distance(const char *a, const char *b) {
    size_t length = strlen(b);
    AUTO_FREE size_t *row = allocated(calloc(length + 1, sizeof *row));
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = min_u64(replaced, min_u64(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

int text_index(const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (text_equal(text, names[i]))
            return i;
    return -1;
}

char *text_join(const char *const *names, const char *separator) {
    Buffer joined = {0};
    buffer_append_text(&joined, "");
    for (size_t i = 0; names[i]; i++)
        buffer_format(&joined, "%s%s", i ? separator : "", names[i]);
    return joined.data;
}

void text_replace(char **text, const char *other) {
    free(*text);
    *text = other ? text_copy(other) : NULL;
}
