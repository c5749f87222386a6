#include "agent/parent/upload/client.h"

#include <string.h>

#include "agent/os/stop.h"
#include "common/http.h"
#include "common/os/files.h"

#define TIMEOUT_S 60L

static bool is_proxy(const char *text) {
    CURLU *url = curl_url();
    bool ok =
        !strpbrk(text, "?#") &&
        curl_url_set(url, CURLUPART_URL, text, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    curl_url_cleanup(url);
    return ok;
}

static const char *setting_or(const Settings *settings, const char *name, const char *usual) {
    return settings_get(settings, name) ? settings_get(settings, name) : usual;
}

bool client_choose_endpoint(const Settings *settings, const Endpoint *usual, Endpoint *endpoint,
                            Error *error) {
    *endpoint = (Endpoint){setting_or(settings, "server", usual->server),
                           setting_or(settings, "ca-file", usual->ca_file),
                           setting_or(settings, "proxy", usual->proxy), 0};
    const char *server = endpoint->server;
    AUTO_FREE char *host = server ? http_host_of(server) : NULL;
    if (server && (!host || strpbrk(server, "?#")))
        return fail_invalid(error, "'server' must be a URL such as http://fleet.example.org:8470, not '%s'",
                            server);
    /* One that was there at enrolment and has gone holds up the upload, and not the measuring. */
    if (settings_get(settings, "ca-file") && !file_is_readable(endpoint->ca_file))
        return fail_invalid(error, "'ca-file': cannot read %s: %m", endpoint->ca_file);
    return !endpoint->proxy || is_proxy(endpoint->proxy) ||
           fail_invalid(error, "'proxy' must be a URL such as http://proxy.example.org:3128, or none");
}

static char *url_of(const Post *post) {
    size_t length = strlen(post->endpoint->server);
    while (length > 0 && post->endpoint->server[length - 1] == '/')
        length--;
    return text_format("%.*s%s", (int)length, post->endpoint->server, post->route);
}

bool client_post(const Post *post, Answer *answer, Error *error) {
    /* One for the process's life, since a TLS handshake costs more than all else that an idle daemon does. */
    static CURL *curl;
    if (!curl)
        curl = allocated(curl_easy_init());
    const Endpoint *endpoint = post->endpoint;
    AUTO_FREE char *url = url_of(post);
    AUTO(Texts) headers = {0};
    texts_add(&headers, text_format(HEADER_KEY ": %s", post->seal->key));
    texts_add(&headers, text_format(HEADER_SIGNATURE ": %s", post->seal->signature));
    if (post->token)
        texts_add(&headers, text_format("Authorization: Bearer %s", post->token));
    AUTO(HttpAnswer) got = http_send(
        curl, &(HttpRequest){url, "clfleet-agent/" CLFLEET_VERSION, &headers, post->body, post->size,
                             endpoint->patience_s ? endpoint->patience_s : TIMEOUT_S, endpoint->ca_file,
                             text_equal(endpoint->proxy, "none") ? "" : endpoint->proxy,
                             .should_stop = stop_is_asked});
    *answer = got.code == CURLE_OK
                  ? (Answer){got.status, got.retry_after_s, json_loadb(got.body.data, got.body.size, 0, NULL)}
                  : (Answer){0};
    return got.code == CURLE_OK ||
           fail_as(error, ERROR_UNAVAILABLE, "cannot reach %s: %s%s", endpoint->server,
                   *got.detail ? got.detail : curl_easy_strerror(got.code),
                   got.code == CURLE_PEER_FAILED_VERIFICATION
                       ? "; a private CA needs --ca-file, and this machine's clock must be right"
                       : "");
}

bool client_send(const Post *post, const KeyPair *keys, const json_t *document, Answer *answer,
                 Error *error) {
    AUTO_FREE char *body = allocated(json_dumps(document, JSON_COMPACT));
    Seal seal = signing_seal(keys, body, strlen(body));
    const Post sealed = {post->endpoint, post->route, post->token, &seal, body, strlen(body)};
    bool is_answered = client_post(&sealed, answer, error),
         ok = is_answered && client_is_receipt(&sealed, answer);
    if (is_answered && !ok)
        client_explain(post, answer, error);
    return ok;
}

bool client_is_receipt(const Post *post, const Answer *answer) {
    return (answer->status == 200 || answer->status == 201) &&
           text_equal(text_field(answer->body, "sha256"), digest_of(post->body, post->size).hex);
}

const char *client_error_code(const Answer *answer) {
    const json_t *problem = json_object_get(answer->body, "error");
    return text_field(problem, "message") ? text_field(problem, "code") : NULL;
}

void client_explain(const Post *post, const Answer *answer, Error *error) {
    if (client_error_code(answer))
        error_set(error, ERROR_FAILED, "%s answered %ld: %s", post->endpoint->server, answer->status,
                  text_field(json_object_get(answer->body, "error"), "message"));
    else
        error_set(error, ERROR_FAILED,
                  "%s answered %ld, but not as a clfleet server does; check the URL and any proxy",
                  post->endpoint->server, answer->status);
}
