#include "agent/upload/spool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/document.h"
#include "common/files.h"
#include "common/log.h"

#define SPOOL_PATH "%s/spool"
#define SUFFIX ".run"
#define MAX_HEADER_BYTES 1024

bool spool_add(const char *state_folder, const KeyPair *keys, const json_t *run, const char *body,
               Error *error) {
    Seal seal = signing_seal(keys, body, strlen(body));
    char *content =
        text_format(HEADER_KEY ": %s\n" HEADER_SIGNATURE ": %s\n\n%s", seal.key, seal.signature, body);
    char *folder = text_format(SPOOL_PATH, state_folder);
    char *path = text_format("%s/%s-%s" SUFFIX, folder, text_field(run, "started_at"), text_field(run, "id"));
    /* Colons trouble scp and memory sticks. */
    for (char *colon = path + strlen(folder); (colon = strchr(colon, ':'));)
        *colon = '-';
    bool ok = folder_create(folder, error) && file_write(path, content, strlen(content), 0600, error);
    free(path);
    free(folder);
    free(content);
    return ok;
}

bool spool_list(const char *state_folder, Texts *paths, Error *error) {
    char *folder = text_format(SPOOL_PATH, state_folder);
    bool ok = folder_list(folder, SUFFIX, paths, error);
    free(folder);
    return ok;
}

/* Cuts the next line off `*rest` and gives what follows `start` in it, or NULL. */
static const char *take_line(char **rest, const char *start) {
    const char *line = strsep(rest, "\n");
    return line && text_starts_with(line, start) ? line + strlen(start) : NULL;
}

static bool parse(const Buffer *content, SpooledRun *run, Error *error) {
    char *rest = content->data;
    const char *key = take_line(&rest, HEADER_KEY ": "), *signature = take_line(&rest, HEADER_SIGNATURE ": ");
    if (!take_line(&rest, "") || !rest)
        return fail_invalid(error, "it ends before its body");
    buffer_append(&run->body, rest, content->size - (size_t)(rest - content->data));
    return signing_verify(key, signature, run->body.data, run->body.size, &run->seal, error);
}

bool spool_read(const char *path, SpooledRun *run, Error *error) {
    Buffer content = {0};
    *run = (SpooledRun){0};
    bool ok = file_read(path, DOCUMENT_MAX_BYTES + MAX_HEADER_BYTES, &content, error) &&
              (parse(&content, run, error) || fail_within(error, "the file is damaged"));
    buffer_free(&content);
    return ok;
}

/* Another flush may have been quicker. A removal that a crash undoes only sends the run twice. */
bool spool_remove(const char *path, Error *error) {
    return unlink(path) == 0 || errno == ENOENT || fail(error, "cannot remove %s: %m", path);
}

bool spool_set_aside(const char *path, const char *reason, Error *error) {
    char *aside = text_format("%s.refused", path);
    bool ok = rename(path, aside) == 0 || errno == ENOENT || fail(error, "cannot set %s aside: %m", path);
    if (ok)
        log_warning("%s; the run is kept as %s", reason, aside);
    free(aside);
    return ok;
}
