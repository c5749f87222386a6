#include "server/export/prometheus.h"

#include <string.h>

void prometheus_begin(Buffer *text, const char *family, const char *type, const char *help) {
    buffer_format(text, "# HELP %s %s\n# TYPE %s %s\n", family, help, family, type);
}

void prometheus_gauge(Buffer *text, const char *family, const char *help, double value) {
    prometheus_begin(text, family, "gauge", help);
    buffer_format(text, "%s %.15g\n", family, value);
}

void prometheus_append_label(Buffer *text, const char *value) {
    buffer_append_text(text, "\"");
    while (*value) {
        size_t plain = strcspn(value, "\\\"\n");
        buffer_append(text, value, plain);
        value += plain;
        if (*value)
            buffer_append(text, (char[]){'\\', (char)(*value == '\n' ? 'n' : *value)}, 2);
        value += *value != '\0';
    }
    buffer_append_text(text, "\"");
}
