/* Orders to hosts, from the command line. */
#include <math.h>

#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/admin/orders.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"

static json_t *read_metrics(const Settings *settings) {
    json_t *metrics = json_array();
    AUTO(Texts) globs = {0};
    texts_add_items(&globs, settings_get(settings, "only"));
    for (size_t i = 0; i < globs.count; i++)
        json_array_append_new(metrics, text_to_json(globs.items[i]));
    return metrics;
}

static json_t *read_order(const Settings *settings, double burn_s) {
    json_t *order =
        json_pack("{so sb}", "metrics", read_metrics(settings), "all", settings_is_on(settings, "all"));
    for (const char *const *name = NAMES("host", "label", "model", "platform", "driver", "device", "profile");
         *name; name++)
        if (settings_get(settings, *name))
            json_object_set_new(order, *name, text_to_json(settings_get(settings, *name)));
    if (burn_s > 0)
        json_object_set_new(order, "burn_s", json_real(round(burn_s)));
    return order;
}

bool command_request(const Settings *settings, Error *error) {
    double burn_s = 0;
    if (!settings_get_span(settings, "burn", (SpanBounds){"1 s", "24 h", NULL}, &burn_s, error))
        return false;
    Store *store = database_open(settings, error);
    Actor actor = actor_of_command();
    AUTO(json_t) *order = read_order(settings, burn_s),
                 *counts = store ? orders_request_runs(store, order, &actor, error) : NULL;
    if (!counts)
        return false;
    size_t hosts = (size_t)json_integer_value(json_object_get(counts, "hosts"));
    size_t absent = (size_t)json_integer_value(json_object_get(counts, "hosts_without_daemon"));
    size_t unwilling = (size_t)json_integer_value(json_object_get(counts, "hosts_not_allowing"));
    print_line("Asked %zu host%s for a %s. A daemon takes it up at its next check-in.", hosts,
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

bool command_release(const Settings *settings, Error *error) {
    if (!settings_get(settings, "host"))
        return fail_invalid(error, "'release' needs --host");
    Store *store = database_open(settings, error);
    const char *host = settings_get(settings, "host");
    bool undo = settings_is_on(settings, "undo");
    Actor actor = actor_of_command();
    if (!store || !orders_release_host(store, host, !undo, &actor, error))
        return false;
    print_line(undo ? "%s stays with its key."
                    : "For a day, one new key may enrol as %s and take over its history.",
               host);
    return true;
}
