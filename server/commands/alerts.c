/* Where alerts go, and trying that. With --server they are that server's destinations, and else those of the
 * settings here. */
#include "common/documents/fields.h"
#include "server/alerts/checkup.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"

static json_t *list_here(const Settings *settings, Error *error) {
    AUTO(Destinations) destinations = {0};
    Store *store = destinations_read(&destinations, settings, error) ? database_open(settings, error) : NULL;
    return store ? checkup_list(&destinations, store, error) : NULL;
}

bool command_alert_list(const Settings *settings, Error *error) {
    AUTO(json_t) *list = api_is_remote(settings)
                             ? remote_call(settings, &(RemoteCall){.path = "destinations"}, error)
                             : list_here(settings, error);
    if (list)
        print_list(settings_is_on(settings, "json"), json_object_get(list, "items"),
                   NAMES("name", "hosts", "waiting", "takes"));
    return list;
}

static json_t *send_test(const Settings *settings, bool is_weekly, Error *error) {
    if (api_is_remote(settings))
        return remote_call(
            settings,
            &(RemoteCall){"destinations/test", .body = is_weekly ? "{\"message\": \"weekly\"}" : "{}"},
            error);
    AUTO(Destinations) destinations = {0};
    Store *store = NULL;
    bool ok =
        destinations_read(&destinations, settings, error) &&
        (!is_weekly || ((store = database_open(settings, error)) && pass_run(store, PASS_FINDINGS, error)));
    return ok ? checkup_send(&destinations, NULL, is_weekly, store, error) : NULL;
}

static bool test(const Settings *settings, const char *noun, Error *error) {
    bool is_weekly = settings_is_on(settings, "weekly");
    AUTO(json_t) *sent = send_test(settings, is_weekly, error);
    json_t *item = NULL;
    size_t index = 0, failures = 0;
    if (sent && settings_is_on(settings, "json"))
        print_json(sent);
    json_array_foreach (json_object_get(sent, "items"), index, item) {
        failures += text_field(item, "error") != NULL;
        if (text_field(item, "error"))
            api_say(settings, "Failed: %s", text_field(item, "error"));
        else
            api_say(settings, "The %s took %s.", text_field(item, "name"),
                    is_weekly ? "the weekly digest" : "a test message");
    }
    return sent &&
           (failures == 0 || fail(error, "%zu %s%s did not take it", failures, noun, text_plural(failures)));
}

bool command_alert_test(const Settings *settings, Error *error) {
    return test(settings, "destination", error);
}

bool command_webhook_test(const Settings *settings, Error *error) {
    return test(settings, "webhook", error);
}
