#include "server/admin/orders.h"

#include <string.h>

#include "common/area.h"
#include "common/documents/fields.h"
#include "server/store/filter.h"

#define MOST_METRICS 64
#define MOST_BYTES ACT_MOST_NAME_BYTES
#define LONGEST_BURN_S 86400

static const char *const PICKERS[] = {"host",   "label",     "model", "platform", "driver",
                                      "device", "device_id", "from",  "with",     NULL};

static const Field ORDER[] = {
    {"profile", FIELD_CHOICE, .choices = NAMES("quick", "standard", "thorough")},
    {"metrics", FIELD_ARRAY, .limit = MOST_METRICS},
    {"burn_s", FIELD_WHOLE, .least = 1, .limit = LONGEST_BURN_S},
    {"most_hosts", FIELD_WHOLE, .limit = INT32_MAX},
    {0},
};

static const Field CANCELLATION[] = {{"ids", FIELD_NUMBERS, .required = false}, {0}};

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

/* A field that is neither a picker nor among `others` is refused: ignored, it would widen the order. */
static bool read_pickers(json_t *body, const char *const *others, json_t *filter, Error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (body, name, value) {
        if (text_index(name, PICKERS) < 0 && text_index(name, others) < 0)
            return fail_invalid(error, "%s: is no field of a request", name);
        if (text_index(name, PICKERS) >= 0 && !add_picker(filter, name, value, error))
            return false;
    }
    return json_object_size(filter) > 0 || json_is_true(json_object_get(body, "all")) ||
           fields_get(body, "ids") ||
           fail_invalid(error, "a request needs a host, a label, a model or a device, or else all");
}

static bool read_order(json_t *order, json_t *filter, Error *error) {
    return fields_check(order, "", ORDER, error) && check_metrics(json_object_get(order, "metrics"), error) &&
           read_pickers(order, NAMES("profile", "metrics", "burn_s", "most_hosts", "all"), filter, error) &&
           (!fields_get(order, "burn_s") ||
            !(fields_get(order, "profile") || json_array_size(json_object_get(order, "metrics"))) ||
            fail_invalid(error, "a burn has no profile and no choice of metrics"));
}

static bool check_counts(const json_t *counts, const json_t *most_hosts, Error *error) {
    long long hosts = fields_integer(counts, "hosts");
    if (hosts == 0 && fields_integer(counts, "hosts_not_allowing") > 0)
        return fail_as(
            error, ERROR_CONFLICT,
            "no such host allows a burn of that length; set 'allow-burn' in its agent.ini, and restart "
            "its daemon");
    if (most_hosts && (double)hosts > json_number_value(most_hosts))
        return fail_as(error, ERROR_CONFLICT, "that would now ask %lld hosts, and not %.0f; none was asked",
                       hosts, json_number_value(most_hosts));
    return hosts > 0 || fail_as(error, ERROR_ABSENT, "no host with an enrolled agent matches");
}

json_t *orders_request_runs(const Call *call, Error *error) {
    AUTO(json_t) *filter = json_object();
    if (!read_order(call->body, filter, error))
        return NULL;
    AUTO_FREE char *text = allocated(json_dumps(filter, 0)),
                   *metrics = json_dumps(fields_get(call->body, "metrics"), 0);
    const Digits burn_s = act_number(call, "burn_s"), most_hosts = act_number(call, "most_hosts");
    /* An agent that knows no burn has none of these metrics either, and refuses. */
    const char *globs = *burn_s.text ? "[\"" BURN_PREFIX "*\"]" : metrics ? metrics : "[]";
    AUTO(json_t) *counts =
        act_run(call, "create_requests",
                PARAMETERS(text, globs, text_field(call->body, "profile"), call->actor->json,
                           DIGITS_OR_NULL(burn_s), DIGITS_OR_NULL(most_hosts)),
                "host", error);
    return counts && check_counts(counts, fields_get(call->body, "most_hosts"), error) ? json_incref(counts)
                                                                                       : NULL;
}

json_t *orders_cancel(const Call *call, Error *error) {
    AUTO(json_t) *filter = json_object();
    if (!fields_check(call->body, "", CANCELLATION, error) ||
        !read_pickers(call->body, NAMES("ids", "all"), filter, error))
        return NULL;
    AUTO_FREE char *text = allocated(json_dumps(filter, 0)),
                   *ids = json_dumps(fields_get(call->body, "ids"), 0);
    AUTO(json_t) *changed =
        act_run(call, "cancel_requests", PARAMETERS(text, ids, act_is(call, "/cancel"), call->actor->json),
                "request", error);
    if (changed && json_array_size(json_object_get(changed, "ids")) == 0)
        return fail_null(error, ERROR_ABSENT, "no %s request matches",
                         text_ends_with(call->path, "/cancel") ? "open" : "cancelled");
    return json_incref(changed);
}
