#include "server/alerts/destinations.h"

#include <stdio.h>
#include <string.h>

#include "common/http.h"
#include "server/alerts/chats.h"
#include "server/alerts/routing.h"

static const struct {
    const char *setting;
    Composer *compose; /* NULL for e-mail */
} KINDS[] = {
    {"webhook", message_as_json},
    {"slack-webhook", chats_for_slack},
    {"mattermost-webhook", chats_for_mattermost},
    {"teams-webhook", chats_for_teams},
    {"email", NULL},
};

static bool identify(Destination *destination, const Settings *settings, Error *error) {
    const char *setting = KINDS[destination->kind].setting, *address = destination->address;
    destination->digest = digest_of(address, strlen(address));
    if (!KINDS[destination->kind].compose) {
        snprintf(destination->name, sizeof destination->name, "e-mail to %s", address);
        return (mail_is_address(address) || fail_invalid(error,
                                                         "'email' must be one bare address, such as "
                                                         "ops@example.org, and not '%s'; repeat it for more",
                                                         address)) &&
               mail_read_settings(&destination->mailer, settings, error);
    }
    AUTO_FREE char *host = http_host_of(address);
    snprintf(destination->name, sizeof destination->name, "%s at %s", setting, host ? host : "");
    return host || fail_invalid(error, "'%s' must be a URL that starts with https:// or http://", setting);
}

static bool add_route(Destination *destination, size_t kind, const char *conditions, Error *error) {
    AUTO(json_t) *route = routing_read(conditions, error);
    if (!route)
        return fail_within(error, "the %s", destination->name);
    for (size_t i = 0; i < json_array_size(destination->routes); i++)
        if (kind != destination->kind || json_equal(route, json_array_get(destination->routes, i)))
            return fail_invalid(error, "the address of the %s is given twice", destination->name);
    return json_array_append(destination->routes, route) == 0;
}

/* `line` is an address, and perhaps conditions after a blank. */
static bool add(Destinations *destinations, size_t kind, const char *line, const Settings *settings,
                Error *error) {
    size_t length = strcspn(line, " \t");
    AUTO_FREE char *address = allocated(strndup(line, length));
    for (size_t i = 0; i < destinations->count; i++)
        if (text_equal(destinations->items[i].address, address))
            return add_route(&destinations->items[i], kind, line + length, error);
    list_add(destinations, (Destination){kind, text_copy(address), json_array(),
                                         .public_url = settings_get(settings, "public-url")});
    Destination *added = &destinations->items[destinations->count - 1];
    return identify(added, settings, error) && add_route(added, kind, line + length, error);
}

bool destinations_read(Destinations *destinations, const Settings *settings, Error *error) {
    const char *public_url = settings_get(settings, "public-url"), *line = NULL;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    AUTO_FREE char *public_host = public_url && text_is_utf8(public_url) && !strpbrk(public_url, "?#<>|()")
                                      ? http_host_of(public_url)
                                      : NULL;
    bool ok =
        !public_url || public_host ||
        fail_invalid(error,
                     "'public-url' must be the dashboard's URL, such as https://fleet.example.org, not '%s'",
                     public_url);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        for (size_t i = 0; ok && (line = settings_get_nth(settings, KINDS[kind].setting, i)); i++)
            ok = add(destinations, kind, line, settings, error);
    return ok;
}

void destinations_free(Destinations *destinations) {
    for (size_t i = 0; i < destinations->count; i++) {
        free(destinations->items[i].address);
        json_decref(destinations->items[i].routes);
    }
    list_free(destinations);
}

static bool post(const Destination *destination, const Message *message, double *retry_after_s,
                 Error *error) {
    CURL *curl = allocated(curl_easy_init());
    AUTO(json_t) *composed = KINDS[destination->kind].compose(message, destination->public_url);
    AUTO_FREE char *body = allocated(json_dumps(composed, JSON_COMPACT | JSON_REAL_PRECISION(7)));
    AUTO(Texts) headers = {0};
    texts_add(&headers, text_format("Idempotency-Key: %s", message->id));
    AUTO(HttpAnswer) got =
        http_send(curl, &(HttpRequest){destination->address, "clfleet-server/" CLFLEET_VERSION, &headers,
                                       body, strlen(body), .timeout_s = DESTINATION_TIMEOUT_S});
    curl_easy_cleanup(curl);
    *retry_after_s = got.retry_after_s;
    /* Once it has said yes, it has the message, however the rest of its answer fares. */
    if (got.status / 100 == 2)
        return true;
    return got.code == CURLE_OK
               ? fail(error, "the %s answered %ld", destination->name, got.status)
               : fail(error, "cannot reach the %s: %s", destination->name, curl_easy_strerror(got.code));
}

bool destination_send(const Destination *destination, const Message *message, double *retry_after_s,
                      Error *error) {
    *retry_after_s = 0;
    if (KINDS[destination->kind].compose)
        return post(destination, message, retry_after_s, error);
    return mail_send(&destination->mailer, destination->address, message, destination->public_url,
                     DESTINATION_TIMEOUT_S, error) ||
           fail_within(error, "cannot send the %s", destination->name);
}
