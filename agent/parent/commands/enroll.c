#include <stdio.h>
#include <string.h>

#include "agent/os/machine.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/state/state.h"
#include "agent/parent/upload/client.h"
#include "agent/parent/upload/spool.h"
#include "common/documents/document.h"
#include "common/os/files.h"

static bool add_label(json_t *labels, const char *label, Error *error) {
    if (!strchr(label, '=') || !text_is_utf8(label))
        return fail_invalid(error, "a label must be KEY=VALUE in UTF-8, not '%s'", label);
    AUTO_FREE char *copy = text_copy(label);
    char *value = copy;
    const char *key = text_trim(strsep(&value, "="));
    bool ok = !json_object_get(labels, key) || fail_invalid(error, "the label '%s' is given twice", key);
    json_object_set_new(labels, key, json_string(text_trim(value)));
    return ok;
}

/* "rack=b4, room=2, west" is two labels: a new one starts after the last separator before the next '='. */
static bool add_labels(json_t *labels, const char *list, Error *error) {
    AUTO_FREE char *copy = text_copy(list);
    char *label = copy;
    for (char *sign = strchr(copy, '='), *next = NULL; sign && (next = strchr(sign + 1, '=')); sign = next) {
        char *end = next;
        while (end > sign && *end != ',' && *end != ';')
            end--;
        if (end == sign && memchr(sign, ' ', (size_t)(next - sign)))
            return fail_invalid(error, "'%s' may be one label or several; put commas between labels", list);
        if (end == sign)
            continue;
        *end = '\0';
        if (!add_label(labels, label, error))
            return false;
        label = end + 1;
    }
    return add_label(labels, label, error);
}

static bool compose(const Settings *settings, const char *host, json_t *document, Error *error) {
    const char *label = NULL;
    if (json_object_set_new(document, "host", json_string(host)) != 0)
        return fail_invalid(error, "the host's name is not UTF-8");
    if (settings_get(settings, "label"))
        json_object_set_new(document, "labels", json_object());
    for (size_t i = 0; (label = settings_get_nth(settings, "label", i)); i++)
        if (!add_labels(json_object_get(document, "labels"), label, error))
            return false;
    return document_check_enrolment(document, error);
}

static bool send_enrolment(const Settings *settings, const Endpoint *endpoint, const KeyPair *keys,
                           const json_t *document, Error *error) {
    Answer answer;
    bool ok = client_send(&(Post){endpoint, "/api/v1/hosts", .token = settings_get(settings, "token")}, keys,
                          document, &answer, error);
    json_decref(answer.body);
    return ok;
}

static bool spool_enrolment(const char *folder, const KeyPair *keys, const json_t *document, Error *error) {
    AUTO_FREE char *body = document_serialise(document);
    return spool_add_enrolment(folder, keys, body, error);
}

static bool check_options(const Settings *settings, Error *error) {
    const char *token = settings_get(settings, "token");
    if (settings_is_on(settings, "offline"))
        return true;
    if (!settings_get(settings, "server"))
        return fail_invalid(error, "enroll needs --server URL");
    if (!token)
        return fail_invalid(error, "enroll needs --token or --token-file; get one with 'clfleet-server token "
                                   "create --scope enroll'");
    return !text_has_controls(token) ||
           fail_invalid(error, "the token holds a line break or another control character");
}

static bool enroll(const Settings *settings, const char *folder, const char *host, Endpoint endpoint,
                   json_t *document, Error *error) {
    AUTO_FREE char *ca_file =
        endpoint.ca_file ? file_resolve(endpoint.ca_file) : NULL; /* later commands start in other folders */
    endpoint.ca_file = ca_file ? ca_file : endpoint.ca_file;
    KeyPair keys;
    bool ok = compose(settings, host, document, error) && state_load_or_create_key(folder, &keys, error) &&
              (endpoint.server ? send_enrolment(settings, &endpoint, &keys, document, error)
                               : spool_enrolment(folder, &keys, document, error)) &&
              state_save_enrolment(folder, host, &endpoint, error);
    if (ok && endpoint.server)
        printf("Enrolled as %s at %s.\n", host, endpoint.server);
    else if (ok)
        printf("Enrolled offline as %s. After each run, carry %s/spool/* to 'clfleet-server import'.\n", host,
               folder);
    return ok;
}

/* A host that enrols again keeps its name, and for the same server its way there, unless told otherwise. */
bool command_enroll(const Settings *settings, Error *error) {
    const char *root = settings_get(settings, "sysroot");
    /* First, while this is still root. */
    AUTO_FREE char *hardware_id = machine_hardware_id(root ? root : "");
    AUTO(json_t) *document =
        json_pack("{ss si ss*}", "kind", "enroll", "format", DOCUMENT_FORMAT, "hardware_id", hardware_id);
    AUTO_FREE char *folder = check_options(settings, error) ? state_folder(settings, error) : NULL;
    if (!folder)
        return false;
    AUTO(Enrolment) earlier = {0};
    Error unreadable; /* enrolling replaces it */
    Machine machine = machine_describe();
    state_load_enrolment(folder, &earlier, &unreadable);
    const char *host = settings_get(settings, "host") ? settings_get(settings, "host") : earlier.host;
    Endpoint endpoint = {0}, usual = text_equal(earlier.endpoint.server, settings_get(settings, "server"))
                                         ? earlier.endpoint
                                         : endpoint;
    return (settings_is_on(settings, "offline") ||
            client_choose_endpoint(settings, &usual, &endpoint, error)) &&
           enroll(settings, folder, host ? host : machine.hostname, endpoint, document, error);
}
