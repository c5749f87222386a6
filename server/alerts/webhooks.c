#include "server/alerts/webhooks.h"

#include <stdio.h>
#include <string.h>

#include "common/http.h"

static const char *const SETTINGS[] = {[DIALECT_JSON] = "webhook",
                                       [DIALECT_SLACK] = "slack-webhook",
                                       [DIALECT_MATTERMOST] = "mattermost-webhook"};

static bool add(Webhooks *webhooks, Webhook webhook, Error *error) {
    AUTO_FREE char *host = http_host_of(webhook.url);
    if (!host)
        return fail_invalid(error, "'%s' is a URL that starts with https:// or http://",
                            SETTINGS[webhook.dialect]);
    snprintf(webhook.name, sizeof webhook.name, "%s at %s", SETTINGS[webhook.dialect], host);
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
    AUTO_FREE char *public_host =
        public_url && !strpbrk(public_url, "?#<>|()") ? http_host_of(public_url) : NULL;
    bool ok = !public_url || public_host ||
              fail_invalid(error,
                           "'public-url' is the dashboard's URL, such as https://fleet.example.org, not '%s'",
                           public_url);
    for (Dialect dialect = 0; dialect < COUNT_OF(SETTINGS); dialect++)
        for (size_t i = 0; ok && (url = settings_get_nth(settings, SETTINGS[dialect], i)); i++)
            ok = add(webhooks, (Webhook){.url = url, .public_url = public_url, .dialect = dialect}, error);
    return ok;
}

void webhooks_free(Webhooks *webhooks) {
    free(webhooks->items);
    *webhooks = (Webhooks){0};
}

bool webhook_send(const Webhook *webhook, const char *id, const json_t *alerts, double *retry_after_s,
                  Error *error) {
    CURL *curl = allocated(curl_easy_init());
    AUTO_FREE char *body = message_compose(webhook->dialect, id, alerts, webhook->public_url);
    AUTO(Texts) headers = {0};
    texts_add(&headers, text_format("Idempotency-Key: %s", id));
    HttpAnswer got = http_post(curl, &(HttpPost){webhook->url, "clfleet-server/" CLFLEET_VERSION, &headers,
                                                 body, strlen(body), .timeout_s = WEBHOOK_TIMEOUT_S});
    curl_easy_cleanup(curl);
    buffer_free(&got.body);
    *retry_after_s = got.retry_after_s;
    /* Once it has said yes, it has the message, however the rest of its answer fares. */
    if (got.status / 100 == 2)
        return true;
    return got.code == CURLE_OK
               ? fail(error, "the %s answered %ld", webhook->name, got.status)
               : fail(error, "cannot reach the %s: %s", webhook->name, curl_easy_strerror(got.code));
}
