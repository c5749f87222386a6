#include "server/report/html.h"

#include <math.h>
#include <string.h>

#define DASH "\u2013"

void html_fill(Buffer *page, const char *markup, const char *const *texts) {
    for (const char *gap = NULL; (gap = strstr(markup, "{}")); markup = gap + 2, texts++) {
        AUTO_FREE char *text = text_clean(*texts ? *texts : DASH);
        buffer_append(page, markup, (size_t)(gap - markup));
        for (const char *c = text; *c; c++)
            buffer_format(page, strchr("&<>\"'", *c) ? "&#%d;" : "%c", *c);
    }
    buffer_append_text(page, markup);
}

Words words_format(const char *format, ...) {
    Words words = {0};
    text_store_arguments(words.text, format);
    return words;
}

Words words_of_number(double number) {
    return isnan(number)
               ? (Words){DASH}
               : words_format(fabs(number) >= 1000 && fabs(number) < 1e15 ? "%.0f" : "%.4g", number);
}

Words words_of_change(double change) {
    return isnan(change) ? (Words){DASH} : words_format("%+.1f%%", round(1000 * change) / 10 + 0.0);
}

Words words_of_time(const char *time) {
    return time && strlen(time) >= 16 ? words_format("%.10s %.5s", time, time + 11) : (Words){DASH};
}

static Words words_of_item(const json_t *item) {
    return json_is_string(item) ? words_format("%s", json_string_value(item))
                                : words_of_number(json_is_number(item) ? json_number_value(item) : NAN);
}

Words words_of_value(const json_t *value) {
    AUTO(Buffer) text = {0};
    for (size_t i = 0; i < json_array_size(value) && text.size < sizeof(Words); i++)
        buffer_format(&text, "%s%s", i ? ", " : "", words_of_item(json_array_get(value, i)).text);
    return json_is_array(value) ? words_format("%s", text.data ? text.data : "none") : words_of_item(value);
}

double html_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
