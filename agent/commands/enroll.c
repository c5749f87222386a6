#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "agent/commands/commands.h"
#include "agent/state.h"
#include "agent/upload/client.h"
#include "common/document.h"
#include "common/text.h"

static bool add_label(json_t *labels, const char *label, Error *error) {
    if (!strchr(label, '=') || !text_is_utf8(label))
        return fail_invalid(error, "a label is KEY=VALUE in UTF-8, not '%s'", label);
    char *copy = text_copy(label), *value = copy;
    const char *key = text_trim(strsep(&value, "="));
    bool ok = !json_object_get(labels, key) || fail_invalid(error, "the label '%s' is given twice", key);
    json_object_set_new(labels, key, json_string(text_trim(value)));
    free(copy);
    return ok;
}

/* Without --host, a host that enrols again keeps its name. */
static char *choose_host(const Settings *settings, const char *folder) {
    const char *host = settings_get(settings, "host");
    Enrolment earlier;
    Error unreadable; /* enrolling replaces it */
    struct utsname system = {0};
    uname(&system);
    if (state_load_enrolment(folder, &earlier, &unreadable) && !host)
        host = earlier.host;
    char *chosen = text_copy(host ? host : system.nodename);
    enrolment_free(&earlier);
    return chosen;
}

static bool compose(const Settings *settings, const char *host, json_t *document, Error *error) {
    const char *label = NULL;
    if (json_object_set_new(document, "host", json_string(host)) != 0)
        return fail_invalid(error, "the host's name is not UTF-8");
    if (settings_get(settings, "label"))
        json_object_set_new(document, "labels", json_object());
    for (size_t i = 0; (label = settings_get_nth(settings, "label", i)); i++)
        if (!add_label(json_object_get(document, "labels"), label, error))
            return false;
    return document_check_enrolment(document, error);
}

static bool send_enrolment(const Settings *settings, const KeyPair *keys, const json_t *document,
                           Error *error) {
    char *body = document_serialise(document);
    Seal seal = signing_seal(keys, body, strlen(body));
    const Post post = {settings_get(settings, "server"),
                       "/api/v1/hosts",
                       settings_get(settings, "token"),
                       &seal,
                       body,
                       strlen(body)};
    Answer answer;
    bool answered = client_post(&post, &answer, error);
    bool enrolled = (answer.status == 200 || answer.status == 201) &&
                    text_equal(text_field(answer.body, "key"), seal.key);
    if (answered && !enrolled)
        client_explain(&post, &answer, error);
    json_decref(answer.body);
    free(body);
    return enrolled;
}

static bool check_options(const Settings *settings, Error *error) {
    const char *server = settings_get(settings, "server"), *token = settings_get(settings, "token");
    if (!server)
        return fail_invalid(error, "enroll needs --server URL");
    if (!token)
        return fail_invalid(
            error, "enroll needs --token; get one with 'clfleet-server token create --scope enroll'");
    if (text_has_controls(token))
        return fail_invalid(error, "the token holds a line break or another control character");
    return client_check_server(server, error);
}

bool command_enroll(const Settings *settings, Error *error) {
    char *folder = check_options(settings, error) ? state_folder(settings, error) : NULL;
    if (!folder)
        return false;
    const char *server = settings_get(settings, "server");
    char *host = choose_host(settings, folder);
    json_t *document = json_pack("{ss si}", "kind", "enroll", "format", DOCUMENT_FORMAT);
    KeyPair keys;
    bool ok = compose(settings, host, document, error) && state_load_or_create_key(folder, &keys, error) &&
              send_enrolment(settings, &keys, document, error) &&
              state_save_enrolment(folder, server, host, error);
    if (ok)
        printf("Enrolled as %s at %s.\n", host, server);
    json_decref(document);
    free(host);
    free(folder);
    return ok;
}
