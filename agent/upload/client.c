#include "agent/upload/client.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define CONNECT_TIMEOUT_S 10L
#define TOTAL_TIMEOUT_S 60L
#define MAX_ANSWER_BYTES MIB

bool client_check_server(const char *server, Error *error) {
    CURLU *url = curl_url();
    bool ok = (strncasecmp(server, "http://", 7) == 0 || strncasecmp(server, "https://", 8) == 0) &&
              !strpbrk(server, "?#") && curl_url_set(url, CURLUPART_URL, server, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return ok ||
           fail_invalid(error, "'server' is a URL such as http://fleet.example.org:8470, not '%s'", server);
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
    size_t length = strlen(post->server);
    while (length > 0 && post->server[length - 1] == '/')
        length--;
    return text_format("%.*s%s", (int)length, post->server, post->route);
}

bool client_post(const Post *post, Answer *answer, Error *error) {
    CURL *curl = allocated(curl_easy_init());
    struct curl_slist *headers = headers_of(post);
    char *url = url_of(post), detail[CURL_ERROR_SIZE] = "";
    Buffer received = {0};
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "clfleet-agent/" CLFLEET_VERSION);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post->body);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)post->size);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TOTAL_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &received);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode code = curl_easy_perform(curl);
    *answer = (Answer){0};
    if (code == CURLE_OK) {
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer->status);
        answer->body = received.data ? json_loadb(received.data, received.size, 0, NULL) : NULL;
    } else {
        error_set(error, ERROR_UNAVAILABLE, "cannot reach %s: %s", post->server,
                  *detail ? detail : curl_easy_strerror(code));
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    buffer_free(&received);
    free(url);
    return code == CURLE_OK;
}

bool client_is_own_error(const Answer *answer) {
    const json_t *problem = json_object_get(answer->body, "error");
    return text_field(problem, "code") && text_field(problem, "message");
}

void client_explain(const Post *post, const Answer *answer, Error *error) {
    if (client_is_own_error(answer))
        error_set(error, ERROR_FAILED, "%s answered %ld: %s", post->server, answer->status,
                  text_field(json_object_get(answer->body, "error"), "message"));
    else
        error_set(error, ERROR_FAILED,
                  "%s answered %ld, but not as a clfleet server does; check the URL and any proxy",
                  post->server, answer->status);
}
