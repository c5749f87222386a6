#include "common/documents/sealed.h"

#include <stdio.h>
#include <string.h>

#include "common/documents/document.h"
#include "common/os/files.h"

#define MAX_HEADER_BYTES 1024
#define BOM "\xef\xbb\xbf"

char *sealed_format(const KeyPair *keys, const char *body) {
    Seal seal = signing_seal(keys, body, strlen(body));
    return text_format(HEADER_KEY ": %s\n" HEADER_SIGNATURE ": %s\n\n%s", seal.key, seal.signature, body);
}

static size_t bom_bytes(const char *text) {
    return text_starts_with(text, BOM) ? strlen(BOM) : 0;
}

bool sealed_is_file(const char *path) {
    char start[32] = "";
    /* A look into a pipe would take its start away. */
    FILE *file = file_status(path).is_regular ? fopen(path, "re") : NULL;
    bool is_sealed = file && fgets(start, sizeof start, file) &&
                     text_starts_with(start + bom_bytes(start), HEADER_KEY ": ");
    if (file)
        fclose(file);
    return is_sealed;
}

/* Cuts the next line off `*rest` and gives what follows `start` in it, or NULL. */
static const char *take_line(char **rest, const char *start) {
    char *line = strsep(rest, "\n");
    return line && text_starts_with(line, start) ? text_trim(line + strlen(start)) : NULL;
}

static bool parse(const Buffer *content, Sealed *sealed, Error *error) {
    char *rest = content->data + bom_bytes(content->data);
    const char *key = take_line(&rest, HEADER_KEY ": "), *signature = take_line(&rest, HEADER_SIGNATURE ": ");
    if (!take_line(&rest, "") || !rest)
        return fail_invalid(error, "it ends before its body");
    Buffer *body = &sealed->body;
    buffer_append(body, rest, content->size - (size_t)(rest - content->data));
    if (signing_verify(key, signature, body->data, body->size, &sealed->seal, error))
        return true;
    /* Mail and editors add a last line break. */
    while (body->size > 0 && strchr(" \r\n", body->data[body->size - 1]))
        body->data[--body->size] = '\0';
    return signing_verify(key, signature, body->data, body->size, &sealed->seal, error);
}

bool sealed_read(const char *path, Sealed *sealed, Error *error) {
    AUTO(Buffer) content = {0};
    *sealed = (Sealed){0};
    return file_read(path, DOCUMENT_MAX_BYTES + MAX_HEADER_BYTES, &content, error) &&
           (parse(&content, sealed, error) || fail_within(error, "the file is damaged"));
}
