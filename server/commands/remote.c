#include "server/commands/remote.h"

#include <string.h>

#include "common/documents/document.h"

#define TIMEOUT_S 900 /* a merge or an import can take minutes */

static void append_parameter(Buffer *url, CURL *curl, const char *name, const char *value) {
    char *escaped = allocated(curl_easy_escape(curl, value, 0));
    buffer_format(url, "%c%s=%s", strchr(url->data, '?') ? '&' : '?', name, escaped);
    curl_free(escaped);
}

static char *url_of(CURL *curl, const char *server, const RemoteCall *call) {
    Buffer url = {0};
    const char *name = NULL, *key = NULL;
    json_t *value = NULL, *inner = NULL;
    buffer_format(&url, "%s%sapi/v1", server, text_ends_with(server, "/") ? "" : "/");
    AUTO_FREE char *path = text_copy(call->path);
    for (char *rest = path, *segment = NULL; (segment = strsep(&rest, "/"));) {
        char *escaped = allocated(curl_easy_escape(curl, segment, 0));
        buffer_format(&url, "/%s", escaped);
        curl_free(escaped);
    }
    json_object_foreach ((json_t *)call->filter, name, value) {
        if (json_is_string(value))
            append_parameter(&url, curl, name, json_string_value(value));
        json_object_foreach (value, key, inner) {
            AUTO_FREE char *label = text_format("%s=%s", key, json_string_value(inner));
            append_parameter(&url, curl, name, label);
        }
    }
    return url.data;
}

static bool check_answer(const char *server, const HttpAnswer *answer, Error *error) {
    static const struct {
        const char *code;
        ErrorKind kind;
    } KINDS[] = {
        {"bad_parameter", ERROR_INVALID}, {"bad_document", ERROR_INVALID}, {"not_found", ERROR_ABSENT}};
    if (answer->code != CURLE_OK)
        return fail(error, "cannot reach %s: %s%s", server,
                    *answer->detail ? answer->detail : curl_easy_strerror(answer->code),
                    answer->code == CURLE_PEER_FAILED_VERIFICATION ? "; a private CA needs --ca-file" : "");
    if (answer->status / 100 == 2)
        return true;
    AUTO(json_t) *body = json_loadb(answer->body.data, answer->body.size, 0, NULL);
    const json_t *problem = json_object_get(body, "error");
    if (!text_field(problem, "message"))
        return fail(error, "%s answered %ld, and not as a clfleet server does", server, answer->status);
    ErrorKind kind = ERROR_FAILED;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        kind = text_equal(text_field(problem, "code"), KINDS[i].code) ? KINDS[i].kind : kind;
    return fail_as(error, kind, "%s", text_field(problem, "message"));
}

static bool check_settings(const Settings *settings, Error *error) {
    const char *server = settings_get(settings, "server"), *token = settings_get(settings, "token");
    AUTO_FREE char *host = strpbrk(server, "?#@") ? NULL : http_host_of(server);
    if (!host)
        return fail_invalid(error, "--server must be a URL such as https://fleet.example.org:8470");
    if (settings_source(settings, "database") == SOURCE_FLAG ||
        settings_source(settings, "data-dir") == SOURCE_FLAG)
        return fail_invalid(error, "give either --server or a database, not both");
    return !token || !text_has_controls(token) || fail_invalid(error, "'token' holds a control character");
}

bool remote_send(const Settings *settings, const RemoteCall *call, HttpAnswer *answer, Error *error) {
    *answer = (HttpAnswer){0};
    if (!check_settings(settings, error))
        return false;
    if (call->body && strlen(call->body) > DOCUMENT_MAX_BYTES)
        return fail(error,
                    "is more than the %d MiB that one request can carry; split it, or run this on the server",
                    (int)(DOCUMENT_MAX_BYTES / MIB));
    const char *server = settings_get(settings, "server");
    AUTO(Texts) headers = {0};
    if (settings_get(settings, "token"))
        texts_add(&headers, text_format("Authorization: Bearer %s", settings_get(settings, "token")));
    for (size_t i = 0; call->headers && i < call->headers->count; i++)
        texts_add(&headers, text_copy(call->headers->items[i]));
    CURL *curl = allocated(curl_easy_init());
    AUTO_FREE char *url = url_of(curl, server, call);
    *answer = http_send(curl, &(HttpRequest){url, "clfleet-server/" CLFLEET_VERSION, &headers, call->body,
                                             call->body ? strlen(call->body) : 0, TIMEOUT_S,
                                             settings_get(settings, "ca-file"), .most_answer_bytes = GIB});
    curl_easy_cleanup(curl);
    return check_answer(server, answer, error);
}

json_t *remote_call(const Settings *settings, const RemoteCall *call, Error *error) {
    AUTO(HttpAnswer) answer = {0};
    if (!remote_send(settings, call, &answer, error))
        return NULL;
    AUTO(json_t) *reply = json_loadb(answer.body.data, answer.body.size, 0, NULL);
    if (json_object_size(reply) == 0)
        return fail_null(error, ERROR_FAILED, "%s did not answer as a clfleet server does",
                         settings_get(settings, "server"));
    return json_incref(reply);
}
