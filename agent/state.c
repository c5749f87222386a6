#include "agent/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/document.h"
#include "common/files.h"

#define KEY_PATH "%s/key.pem"
#define PUBLIC_KEY_PATH "%s/key.pub.pem"
#define ENROLMENT_PATH "%s/enrolment.json"
#define MAX_FILE_BYTES 65536

char *state_folder(const Settings *settings, Error *error) {
    const char *chosen = settings_get(settings, "state-dir");
    char *folder = chosen ? text_copy(chosen) : folder_default_state("agent", error);
    if (!folder)
        error_add_context(error, "give --state-dir");
    return folder;
}

static bool check_private(const char *path, Error *error) {
    struct stat status;
    return stat(path, &status) != 0 || (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
           fail(error, "others have access to the private key; run: chmod 600 %s", path);
}

bool state_load_key(const char *folder, KeyPair *keys, Error *error) {
    char *path = text_format(KEY_PATH, folder);
    Buffer pem = {0};
    bool ok = check_private(path, error) && file_read(path, MAX_FILE_BYTES, &pem, error) &&
              (signing_parse_private_pem(pem.data, keys, error) || fail_within(error, "%s", path));
    buffer_free(&pem);
    free(path);
    return ok;
}

static bool create_key(const char *folder, Error *error) {
    KeyPair keys = signing_generate();
    char *path = text_format(KEY_PATH, folder), *pem = signing_private_pem(&keys);
    bool ok = file_exists(path) || file_write_once(path, pem, strlen(pem), 0600, error);
    free(pem);
    free(path);
    return ok;
}

static bool save_public_key(const char *folder, const KeyPair *keys, Error *error) {
    char *path = text_format(PUBLIC_KEY_PATH, folder), *pem = signing_public_pem(keys);
    bool ok = file_write(path, pem, strlen(pem), 0644, error);
    free(pem);
    free(path);
    return ok;
}

bool state_load_or_create_key(const char *folder, KeyPair *keys, Error *error) {
    return folder_create(folder, error) && create_key(folder, error) && state_load_key(folder, keys, error) &&
           save_public_key(folder, keys, error);
}

static bool parse_enrolment(const Buffer *content, const char *path, Enrolment *enrolment, Error *error) {
    json_t *object = json_loadb(content->data, content->size, 0, NULL);
    const char *server = text_field(object, "server"), *host = text_field(object, "host");
    bool ok = server && host;
    if (ok)
        *enrolment = (Enrolment){text_copy(server), text_copy(host)};
    json_decref(object);
    return ok || fail(error, "%s is damaged; run 'clfleet-agent enroll' again", path);
}

bool state_load_enrolment(const char *folder, Enrolment *enrolment, Error *error) {
    char *path = text_format(ENROLMENT_PATH, folder);
    Buffer content = {0};
    *enrolment = (Enrolment){0};
    bool ok = !file_exists(path) || (file_read(path, MAX_FILE_BYTES, &content, error) &&
                                     parse_enrolment(&content, path, enrolment, error));
    buffer_free(&content);
    free(path);
    return ok;
}

bool state_save_enrolment(const char *folder, const char *server, const char *host, Error *error) {
    json_t *object =
        json_pack("{si so so}", "format", 1, "server", text_to_json(server), "host", text_to_json(host));
    char *path = text_format(ENROLMENT_PATH, folder), *text = document_serialise(object);
    bool ok = file_write(path, text, strlen(text), 0600, error);
    free(text);
    free(path);
    json_decref(object);
    return ok;
}

void enrolment_free(Enrolment *enrolment) {
    free(enrolment->server);
    free(enrolment->host);
    *enrolment = (Enrolment){0};
}
