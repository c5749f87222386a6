#include "server/store/copy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEX_BLOCK_BYTES 1024

void copy_text(Buffer *rows, const char *text) {
    if (!text)
        buffer_append_text(rows, "\\N");
    while (text && *text) {
        size_t plain = strcspn(text, "\\\t\r\n");
        buffer_append(rows, text, plain);
        text += plain;
        if (*text)
            buffer_format(rows, "\\%03o", (unsigned)*text++);
    }
    buffer_append_text(rows, "\t");
}

void copy_integer(Buffer *rows, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    copy_text(rows, text);
}

void copy_unless_zero(Buffer *rows, int64_t number) {
    if (number)
        copy_integer(rows, number);
    else
        copy_text(rows, NULL);
}

void copy_number(Buffer *rows, double number) {
    char text[24];
    snprintf(text, sizeof text, "%.6g", number);
    copy_text(rows, isfinite(number) ? text : NULL);
}

void copy_time(Buffer *rows, Moment moment) {
    Timestamp timestamp = clock_format(moment);
    copy_text(rows, timestamp.text);
}

void copy_json(Buffer *rows, const json_t *value) {
    char *text = allocated(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(6)));
    copy_text(rows, text);
    free(text);
}

void copy_bytes(Buffer *rows, const Buffer *bytes) {
    buffer_append_text(rows, "\\\\x");
    for (size_t i = 0; i < bytes->size; i += HEX_BLOCK_BYTES) {
        static const char DIGITS[] = "0123456789abcdef";
        const unsigned char *block = (const unsigned char *)bytes->data + i;
        char hex[2 * HEX_BLOCK_BYTES];
        size_t size = min_u64(HEX_BLOCK_BYTES, bytes->size - i);
        for (size_t j = 0; j < size; j++) {
            hex[2 * j] = DIGITS[block[j] >> 4];
            hex[2 * j + 1] = DIGITS[block[j] & 15];
        }
        buffer_append(rows, hex, 2 * size);
    }
    buffer_append_text(rows, "\t");
}

void copy_end_row(Buffer *rows) {
    rows->data[rows->size - 1] = '\n';
}
