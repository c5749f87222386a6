/* Orders to hosts, from the command line. */
#include <math.h>

#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"

static json_t *read_metrics(const Settings *settings) {
    json_t *metrics = json_array();
    AUTO(Texts) globs = {0};
    texts_add_items(&globs, settings_get(settings, "only"));
    for (size_t i = 0; i < globs.count; i++)
        json_array_append_new(metrics, text_to_json(globs.items[i]));
    return metrics;
}

static bool cancel(const Settings *settings, json_t *pickers, Error *error) {
    if (settings_get(settings, "only") || settings_get(settings, "profile") || settings_get(settings, "burn"))
        return fail_invalid(
            error,
            "--cancel takes back every open request of those hosts; leave --only, --profile and --burn out");
    AUTO(json_t) *reply = api_act(settings, "requests/cancel", pickers, error);
    size_t count = json_array_size(json_object_get(reply, "ids"));
    return reply && api_say(settings, "Cancelled %zu request%s. A run that has begun goes on.", count,
                            text_plural(count));
}

bool command_request(const Settings *settings, Error *error) {
    double burn_s = 0;
    AUTO(json_t) *order =
        api_body(settings, NAMES("host", "label", "model", "platform", "driver", "device", "profile"), error);
    if (!order || !settings_get_span(settings, "burn", (SpanBounds){"1 s", "24 h", NULL}, &burn_s, error))
        return false;
    json_object_set_new(order, "all", json_boolean(settings_is_on(settings, "all")));
    if (settings_is_on(settings, "cancel"))
        return cancel(settings, order, error);
    json_object_update_new(order, json_pack("{so so*}", "metrics", read_metrics(settings), "burn_s",
                                            burn_s > 0 ? json_real(round(burn_s)) : NULL));
    AUTO(json_t) *counts = api_act(settings, "requests", order, error);
    if (!counts)
        return false;
    size_t hosts = (size_t)fields_integer(counts, "hosts");
    size_t absent = (size_t)fields_integer(counts, "hosts_without_daemon");
    size_t unwilling = (size_t)fields_integer(counts, "hosts_not_allowing");
    api_say(settings, "Asked %zu host%s for a %s. A daemon takes it up at its next check-in.", hosts,
            text_plural(hosts), burn_s > 0 ? "burn" : "run");
    if (unwilling > 0)
        log_warning("not asked, since 'allow-burn' does not allow it: %s%s",
                    json_string_value(json_array_get(json_object_get(counts, "first_not_allowing"), 0)),
                    unwilling > 1 ? " and others" : "");
    if (absent > 0)
        log_warning("no daemon has checked in lately from %s%s; the request waits for a day",
                    json_string_value(json_array_get(json_object_get(counts, "first_without_daemon"), 0)),
                    absent > 1 ? " and others" : "");
    return true;
}
