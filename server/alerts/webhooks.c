#include "server/alerts/webhooks.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

static const char *const SETTINGS[] = {[DIALECT_JSON] = "webhook",
                                       [DIALECT_SLACK] = "slack-webhook",
                                       [DIALECT_MATTERMOST] = "mattermost-webhook"};

/* NULL unless it is an HTTP or HTTPS URL. The caller frees it. */
static char *host_of(const char *text) {
    CURLU *url = allocated(curl_url());
    char *host = NULL;
    if ((strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0) &&
        curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK)
        curl_url_get(url, CURLUPART_HOST, &host, 0);
    char *copy = host ? text_copy(host) : NULL;
    curl_free(host);
    curl_url_cleanup(url);
    return copy;
}

static bool add(Webhooks *webhooks, Webhook webhook, Error *error) {
    char *host = host_of(webhook.url);
    if (!host)
        return fail_invalid(error, "'%s' is a URL that starts with https:// or http://",
                            SETTINGS[webhook.dialect]);
    snprintf(webhook.name, sizeof webhook.name, "%s at %s", SETTINGS[webhook.dialect], host);
    free(host);
    webhook.digest = digest_of(webhook.url, strlen(webhook.url));
    for (size_t i = 0; i < webhooks->count; i++)
        if (text_equal(webhooks->items[i].url, webhook.url))
            return fail_invalid(error, "the URL of the %s is given twice", webhook.name);
    list_add(webhooks, webhook);
    return true;
}

bool webhooks_read(Webhooks *webhooks, const Settings *settings, Error *error) {
    const char *public_url = settings_get(settings, "public-url"), *url = NULL;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    char *public_host = public_url && !strpbrk(public_url, "?#<>|()") ? host_of(public_url) : NULL;
    bool ok = !public_url || public_host ||
              fail_invalid(error,
                           "'public-url' is the dashboard's URL, such as https://fleet.example.org, not '%s'",
                           public_url);
    free(public_host);
    for (Dialect dialect = 0; dialect < COUNT_OF(SETTINGS); dialect++)
        for (size_t i = 0; ok && (url = settings_get_nth(settings, SETTINGS[dialect], i)); i++)
            ok = add(webhooks, (Webhook){.url = url, .public_url = public_url, .dialect = dialect}, error);
    return ok;
}

void webhooks_free(Webhooks *webhooks) {
    free(webhooks->items);
    *webhooks = (Webhooks){0};
}

static size_t discard(char *data, size_t size, size_t count, void *context) {
    (void)data, (void)context;
    return size * count;
}

bool webhook_send(const Webhook *webhook, const char *id, const json_t *alerts, double *retry_after_s,
                  Error *error) {
    CURL *curl = allocated(curl_easy_init());
    char *body = message_compose(webhook->dialect, id, alerts, webhook->public_url),
         *identity = text_format("Idempotency-Key: %s", id);
    struct curl_slist *headers = allocated(curl_slist_append(NULL, "Content-Type: application/json"));
    headers = allocated(curl_slist_append(headers, identity));
    curl_easy_setopt(curl, CURLOPT_URL, webhook->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "clfleet-server/" CLFLEET_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)WEBHOOK_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_off_t pause_s = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &pause_s);
    *retry_after_s = (double)pause_s;
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    free(identity);
    free(body);
    /* Once it has said yes, it has the message, however the rest of its answer fares. */
    if (status / 100 == 2)
        return true;
    return code == CURLE_OK ? fail(error, "the %s answered %ld", webhook->name, status)
                            : fail(error, "cannot reach the %s: %s", webhook->name, curl_easy_strerror(code));
}
