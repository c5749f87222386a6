#include "server/admin/orders.h"

#include <string.h>

#include "common/area.h"
#include "common/documents/fields.h"
#include "server/store/filter.h"

#define MOST_METRICS 64
#define MOST_BYTES 255

static const char *const PICKERS[] = {"host",   "label",  "model",     "platform",
                                      "driver", "device", "device_id", NULL};

static const Field ORDER[] = {
    {"profile", FIELD_CHOICE, .choices = NAMES("quick", "standard", "thorough")},
    {"metrics", FIELD_ARRAY, .limit = MOST_METRICS},
    {"burn_s", FIELD_WHOLE, .least = 1, .limit = ORDERS_LONGEST_BURN_S},
    {0},
};

/* A text, or an array of them as for several labels. */
static bool add_picker(json_t *filter, const char *name, const json_t *value, Error *error) {
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        bool is_text = json_is_string(item) && strlen(json_string_value(item)) == json_string_length(item);
        if (!(is_text ? filter_add(filter, name, json_string_value(item), error)
                      : fail_invalid(error, "must be text")))
            return fail_within(error, "%s", name);
    }
    return true;
}

static bool check_metrics(const json_t *metrics, Error *error) {
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const json_t *glob = json_array_get(metrics, i);
        if (!json_is_string(glob) || json_string_length(glob) == 0 || json_string_length(glob) > MOST_BYTES ||
            strlen(json_string_value(glob)) != json_string_length(glob))
            return fail_invalid(error, "metrics[%zu]: must be a metric's name or a glob, of at most %d bytes",
                                i, MOST_BYTES);
    }
    return true;
}

/* A misspelt field is refused: ignored, it would widen the order. */
static bool read_order(const json_t *order, json_t *filter, Error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    if (!fields_check(order, "", ORDER, error) || !check_metrics(json_object_get(order, "metrics"), error))
        return false;
    json_object_foreach ((json_t *)order, name, value) {
        if (text_index(name, PICKERS) < 0 &&
            text_index(name, NAMES("profile", "metrics", "burn_s", "all")) < 0)
            return fail_invalid(error, "%s: is no field of a request", name);
        if (text_index(name, PICKERS) >= 0 && !add_picker(filter, name, value, error))
            return false;
    }
    if (fields_get(order, "burn_s") &&
        (fields_get(order, "profile") || json_array_size(json_object_get(order, "metrics"))))
        return fail_invalid(error, "a burn has no profile and no choice of metrics");
    return json_object_size(filter) > 0 || json_is_true(json_object_get(order, "all")) ||
           fail_invalid(error, "a request needs a host, a label, a model or a device, or else all");
}

json_t *orders_request_runs(Store *store, const json_t *order, const Actor *actor, Error *error) {
    AUTO(json_t) *filter = json_object();
    if (!read_order(order, filter, error))
        return NULL;
    AUTO_FREE char *text = allocated(json_dumps(filter, 0)),
                   *metrics = json_dumps(fields_get(order, "metrics"), 0);
    long long burn_s = (long long)json_number_value(json_object_get(order, "burn_s"));
    const Digits seconds = text_of_integer(burn_s);
    /* An agent that knows no burn has none of these metrics either, and refuses. */
    const char *globs = burn_s ? "[\"" BURN_PREFIX "*\"]" : metrics ? metrics : "[]";
    AUTO(Rows) *rows = store_query(
        store, "create_requests",
        PARAMETERS(text, globs, text_field(order, "profile"), actor->json, burn_s ? seconds.text : NULL),
        error);
    AUTO(json_t) *counts = rows ? json_loads(rows_text(rows, 0, 0), 0, NULL) : NULL;
    if (json_integer_value(json_object_get(counts, "hosts")) == 0 &&
        json_integer_value(json_object_get(counts, "hosts_not_allowing")) > 0)
        return fail_null(
            error, ERROR_CONFLICT,
            "no such host allows a burn of that length; set 'allow-burn' in its agent.ini, and restart "
            "its daemon");
    if (counts && json_integer_value(json_object_get(counts, "hosts")) == 0)
        return fail_null(error, ERROR_ABSENT, "no host with an enrolled agent matches");
    return json_incref(counts);
}

/* `query` takes the name first, and gives no row if there is no such host. */
static bool change_host(Store *store, const char *query, Parameters parameters, const char *what,
                        Error *error) {
    const char *host = parameters.values[0];
    AUTO(Rows) *rows = text_is_utf8(host) ? store_query(store, query, parameters, error) : NULL;
    return (rows || !text_is_utf8(host)) &&
           (rows_count(rows) > 0 ||
            fail_as(error, ERROR_ABSENT, "there is no %s %s; 'clfleet-server host list' has their names",
                    what, host));
}

bool orders_release_host(Store *store, const char *host, bool is_released, const Actor *actor, Error *error) {
    return change_host(store, "release_host", PARAMETERS(host, is_released ? "true" : "false", actor->json),
                       "host", error);
}

bool orders_revoke_host(Store *store, const char *host, const Actor *actor, Error *error) {
    return change_host(store, "revoke_host", PARAMETERS(host, actor->json), "enrolled host", error);
}
