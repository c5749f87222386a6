#include "agent/parent/upload/client.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/os/stop.h"
#include "common/documents/document.h"
#include "common/os/files.h"

#define CONNECT_TIMEOUT_S 10L
#define TOTAL_TIMEOUT_S 60L
#define IDLE_CONNECTION_S 600L
#define MAX_ANSWER_BYTES MIB
/* A slip in a proxy's configuration must not silence a fleet for days. */
#define LONGEST_PAUSE_S 3600

static bool is_url(const char *text, unsigned flags) {
    CURLU *url = curl_url();
    bool ok = !strpbrk(text, "?#") && curl_url_set(url, CURLUPART_URL, text, flags) == CURLUE_OK;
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
    if (server && !((strncasecmp(server, "http://", 7) == 0 || strncasecmp(server, "https://", 8) == 0) &&
                    is_url(server, 0)))
        return fail_invalid(error, "'server' is a URL such as http://fleet.example.org:8470, not '%s'",
                            server);
    /* One that was there at enrolment and has gone holds up the upload, and not the measuring. */
    if (settings_get(settings, "ca-file") && !file_is_readable(endpoint->ca_file))
        return fail_invalid(error, "'ca-file': cannot read %s: %m", endpoint->ca_file);
    return !endpoint->proxy || is_url(endpoint->proxy, CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) ||
           fail_invalid(error, "'proxy' is a URL such as http://proxy.example.org:3128, or none");
}

static size_t collect(char *data, size_t size, size_t count, void *context) {
    Buffer *received = context;
    if (received->size > MAX_ANSWER_BYTES)
        return 0;
    buffer_append(received, data, size * count);
    return size * count;
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *start, const char *value) {
    char *line = text_format("%s%s", start, value);
    headers = allocated(curl_slist_append(headers, line));
    free(line);
    return headers;
}

static struct curl_slist *headers_of(const Post *post) {
    struct curl_slist *headers = add_header(NULL, "Content-Type: ", "application/json");
    headers = add_header(headers, HEADER_KEY ": ", post->seal->key);
    headers = add_header(headers, HEADER_SIGNATURE ": ", post->seal->signature);
    return post->token ? add_header(headers, "Authorization: Bearer ", post->token) : headers;
}

static char *url_of(const Post *post) {
    size_t length = strlen(post->endpoint->server);
    while (length > 0 && post->endpoint->server[length - 1] == '/')
        length--;
    return text_format("%.*s%s", (int)length, post->endpoint->server, post->route);
}

static int check_for_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                          curl_off_t sent) {
    (void)context, (void)to_get, (void)got, (void)to_send, (void)sent;
    return stop_is_asked();
}

/* One for the process's life, since a TLS handshake costs more than all else that an idle daemon does. */
static CURL *prepare(const Endpoint *endpoint) {
    static CURL *curl;
    if (!curl)
        curl = allocated(curl_easy_init());
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "clfleet-agent/" CLFLEET_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, endpoint->patience_s ? endpoint->patience_s : TOTAL_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, IDLE_CONNECTION_S);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_for_stop);
    if (endpoint->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (endpoint->proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, text_equal(endpoint->proxy, "none") ? "" : endpoint->proxy);
    return curl;
}

static void read_answer(CURL *curl, const Buffer *received, Answer *answer) {
    curl_off_t pause_s = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer->status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &pause_s);
    answer->retry_after_s = fmin(fmax((double)pause_s, 0), LONGEST_PAUSE_S);
    answer->body = received->data ? json_loadb(received->data, received->size, 0, NULL) : NULL;
}

bool client_post(const Post *post, Answer *answer, Error *error) {
    CURL *curl = prepare(post->endpoint);
    struct curl_slist *headers = headers_of(post);
    char *url = url_of(post), detail[CURL_ERROR_SIZE] = "";
    Buffer received = {0};
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post->body);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)post->size);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &received);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode code = curl_easy_perform(curl);
    *answer = (Answer){0};
    if (code == CURLE_OK)
        read_answer(curl, &received, answer);
    else
        error_set(error, ERROR_UNAVAILABLE, "cannot reach %s: %s%s", post->endpoint->server,
                  *detail ? detail : curl_easy_strerror(code),
                  code == CURLE_PEER_FAILED_VERIFICATION
                      ? "; a private CA needs --ca-file, and any certificate a right clock"
                      : "");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    buffer_free(&received);
    free(url);
    return code == CURLE_OK;
}

bool client_send(const Post *post, const KeyPair *keys, const json_t *document, Answer *answer,
                 Error *error) {
    char *body = allocated(json_dumps(document, JSON_COMPACT));
    Seal seal = signing_seal(keys, body, strlen(body));
    const Post sealed = {post->endpoint, post->route, post->token, &seal, body, strlen(body)};
    bool is_answered = client_post(&sealed, answer, error),
         ok = is_answered && client_is_receipt(&sealed, answer);
    if (is_answered && !ok)
        client_explain(post, answer, error);
    free(body);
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
