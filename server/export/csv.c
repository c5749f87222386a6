#include "server/export/csv.h"

#include <string.h>

static bool looks_like_formula(const char *text) {
    char first = text[strspn(text, "'")];
    return first && strchr("=+-@\t\r", first);
}

void csv_append_text(Buffer *output, const char *text) {
    /* Semicolons and tabs split cells in some spreadsheets, and many readers trim a bare cell. */
    const char *quote =
        strpbrk(text, ",;\"\t\r\n") || text[0] == ' ' || text_ends_with(text, " ") ? "\"" : "";
    buffer_append_text(output, quote);
    if (looks_like_formula(text))
        buffer_append_text(output, "'");
    for (const char *inner = NULL; (inner = strchr(text, '"')); text = inner + 1) {
        buffer_append(output, text, (size_t)(inner - text));
        buffer_append_text(output, "\"\"");
    }
    buffer_append_text(output, text);
    buffer_append_text(output, quote);
}

const char *csv_original_text(const char *cell) {
    return cell + (*cell == '\'' && looks_like_formula(cell));
}
