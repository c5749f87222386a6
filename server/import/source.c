#include "server/import/source.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define MOST_BYTES GIB
#define BLOCK_BYTES 65536
#define BOM "\xEF\xBB\xBF"

static bool read_bytes(const char *path, SourceFile *source, Error *error) {
    struct stat status;
    gzFile file = stat(path, &status) == 0 ? gzopen(path, "rb") : NULL;
    if (!file)
        return fail(error, "%s", strerror(errno));
    source->modified_at = status.st_mtime * SECOND;
    char block[BLOCK_BYTES];
    for (int size = 0; source->content.size <= MOST_BYTES && (size = gzread(file, block, sizeof block)) > 0;)
        buffer_append(&source->content, block, (size_t)size);
    int problem = Z_OK;
    gzerror(file, &problem);
    bool ok =
        problem == Z_OK ||
        fail(error, "%s", problem == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short");
    gzclose(file);
    return ok && (source->content.size > 0 || fail_invalid(error, "is empty")) &&
           (source->content.size <= MOST_BYTES || fail_invalid(error, "holds more than 1 GiB; split it"));
}

static size_t last_line(const char *text) {
    size_t number = 1;
    for (const char *end = NULL; (end = strpbrk(text, "\r\n")); text = text_next_line(end))
        number++;
    return number;
}

static bool convert(Buffer *content, const char *encoding, Error *error) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail_invalid(error, "--encoding: `iconv --list` does not have '%s'", encoding);
    Buffer converted = {0};
    buffer_append(&converted, "", 0);
    char *from = content->data, block[BLOCK_BYTES];
    bool ok = true;
    for (size_t left = content->size; ok && left > 0;) {
        char *to = block;
        size_t room = sizeof block;
        ok = iconv(converter, &from, &left, &to, &room) != (size_t)-1 || errno == E2BIG;
        buffer_append(&converted, block, sizeof block - room);
    }
    iconv_close(converter);
    buffer_free(content);
    *content = converted;
    return ok || fail_invalid(error, "line %zu: is not %s", last_line(content->data), encoding);
}

/* A text that says what it is beats the option, which may be meant for other files of the same call. */
static const char *encoding_of(const Buffer *content, const char *given) {
    const char *data = content->data;
    if (text_starts_with(data, "\xFF\xFE") || (content->size > 1 && data[0] && !data[1]))
        return "UTF-16LE";
    if (text_starts_with(data, "\xFE\xFF") || (content->size > 1 && !data[0] && data[1]))
        return "UTF-16BE";
    return text_starts_with(data, BOM) ? NULL : given;
}

bool source_read(const char *path, const char *encoding, SourceFile *source, Error *error) {
    if (!read_bytes(path, source, error))
        return false;
    if (text_starts_with(source->content.data, "PK\3\4") ||
        text_starts_with(source->content.data, "\xD0\xCF\x11\xE0"))
        return fail_invalid(error, "is a workbook or an archive; save the sheet as CSV");
    encoding = encoding_of(&source->content, encoding);
    if (encoding && !convert(&source->content, encoding, error))
        return false;
    const char *text = source->content.data;
    source->text = text + (text_starts_with(text, BOM) ? strlen(BOM) : 0);
    return strlen(text) == source->content.size ||
           fail_invalid(error, "line %zu: holds a NUL byte, so this is not text", last_line(text));
}

char *source_tidy(char *text) {
    static const char *const UNSEEN[][2] = {
        {"\xC2\xA0", " "}, {"\xE2\x80\xAF", " "}, {"\xE2\x80\x8B", ""}, {"\xEF\xBB\xBF", ""}};
    char *end = text;
    for (const char *rest = text; *rest;) {
        size_t i = isascii(*rest) ? COUNT_OF(UNSEEN) : 0;
        while (i < COUNT_OF(UNSEEN) && !text_starts_with(rest, UNSEEN[i][0]))
            i++;
        if (i == COUNT_OF(UNSEEN)) {
            *end++ = *rest++;
        } else {
            rest += strlen(UNSEEN[i][0]);
            end = mempcpy(end, UNSEEN[i][1], strlen(UNSEEN[i][1]));
        }
    }
    *end = '\0';
    return text_trim(text);
}

char *source_without_bare_words(const char *text, const char *key, const char *blanks, const char *letters) {
    Buffer mended = {0};
    for (const char *found = NULL; (found = strstr(text, key));) {
        found += strlen(key);
        found += strspn(found, blanks);
        buffer_append(&mended, text, (size_t)(found - text));
        size_t length = strspn(found, letters);
        buffer_append_text(&mended, length >= 3 ? "null" : "");
        text = found + (length >= 3 ? length : 0);
    }
    buffer_append_text(&mended, text);
    return mended.data;
}
