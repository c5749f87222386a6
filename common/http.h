/* One POST of JSON, through libcurl. It gives up in bounded time, and follows no redirect. */
#pragma once

#include <curl/curl.h>

#include "common/text.h"

typedef struct {
    const char *url, *user_agent;
    const Texts *headers; /* whole lines */
    const char *body;
    size_t size;
    long timeout_s;
    const char *ca_file, *proxy; /* may be NULL; the proxy "" is none */
    bool (*should_stop)(void);   /* may be NULL */
} HttpPost;

/* The caller frees `body`. */
typedef struct {
    CURLcode code;                /* CURLE_OK if the whole answer came */
    char detail[CURL_ERROR_SIZE]; /* of a failure; it may quote the URL */
    long status;                  /* 0 if none came */
    double retry_after_s;         /* 0 unless the answer asks for a pause; at most an hour */
    Buffer body;
} HttpAnswer;

/* `curl` keeps its connection for the next POST. */
HttpAnswer http_post(CURL *curl, const HttpPost *post);

/* The host of an HTTP or HTTPS URL; NULL for any other text. The caller frees it. */
char *http_host_of(const char *url);
