#include "server/store/copy.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    copy_text(rows, text_of_integer(number).text);
}

void copy_unless_zero(Buffer *rows, int64_t number) {
    copy_text(rows, number ? text_of_integer(number).text : NULL);
}

void copy_number(Buffer *rows, double number) {
    char text[24];
    snprintf(text, sizeof text, "%.6g", number);
    copy_text(rows, isfinite(number) ? text : NULL);
}

void copy_time(Buffer *rows, Moment moment) {
    copy_text(rows, clock_format(moment).text);
}

void copy_json(Buffer *rows, const json_t *value) {
    AUTO_FREE char *text =
        allocated(json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(6)));
    copy_text(rows, text);
}

void copy_bytes(Buffer *rows, const Buffer *bytes) {
    size_t size = 2 * bytes->size + 1;
    AUTO_FREE char *hex = allocated(malloc(size));
    buffer_format(rows, "\\\\x%s\t",
                  sodium_bin2hex(hex, size, (const unsigned char *)bytes->data, bytes->size));
}

void copy_end_row(Buffer *rows) {
    rows->data[rows->size - 1] = '\n';
}
