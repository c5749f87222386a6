#include "agent/parent/check/baselines.h"

#include <math.h>

#include "agent/parent/upload/check_in.h"
#include "common/os/clock.h"
#include "common/os/log.h"

#define FILE_NAME "baselines.json"
/* A prolog may run many times a minute on each of a thousand hosts. */
#define FRESH_S 600
/* Somebody's job waits for the verdict. */
#define PATIENCE_S 5

void baselines_ask(json_t *extras) {
    json_object_set_new(extras, "wants", json_pack("[s]", "baselines"));
}

void baselines_keep(const char *folder, const json_t *reply) {
    AUTO(json_t) *stored =
        json_pack("{ss sO}", "fetched_at", clock_now().text, "items", json_object_get(reply, "baselines"));
    Error error;
    if (stored && !state_write(folder, FILE_NAME, stored, &error))
        log_warning("%s", error.message);
}

static json_t *fetch(Uplink *uplink, Error *problem) {
    if (!uplink->endpoint.server)
        return fail_null(problem, ERROR_FAILED, "this host is enrolled offline");
    AUTO(json_t) *extras = json_object();
    baselines_ask(extras);
    uplink->endpoint.patience_s = PATIENCE_S;
    uplink_finish_rotation(uplink);
    AUTO(json_t) *reply = check_in(uplink, extras, problem);
    json_t *items = json_object_get(reply, "baselines");
    if (reply && !items)
        error_set(problem, ERROR_FAILED, "%s gives no baselines", uplink->endpoint.server);
    baselines_keep(uplink->folder, reply);
    json_incref(items);
    return items;
}

static Norm read_norm(const json_t *item, const char *name) {
    Norm norm;
    return json_unpack(json_object_get(item, name), "{sF sF}", "value", &norm.value, "tolerance",
                       &norm.tolerance) == 0
               ? norm
               : (Norm){NAN, NAN};
}

static Baselines read_items(const json_t *items) {
    Baselines baselines = {0};
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        const char *metric = "", *unit = "";
        double method = 0;
        json_unpack(item, "{s?s s?s s?F}", "metric", &metric, "unit", &unit, "method", &method);
        if (text_field(item, "uid"))
            list_add(&baselines, (Baseline){device_info_from_json(item), label_format("%s", metric),
                                            label_format("%s", unit), method, read_norm(item, "past"),
                                            read_norm(item, "cohort")});
    }
    return baselines;
}

Baselines baselines_get(Uplink *uplink, double *age_s, Error *problem) {
    AUTO(json_t) *stored = state_read(uplink->folder, FILE_NAME);
    json_t *kept = json_object_get(stored, "items");
    Moment fetched_at = 0;
    if (text_field(stored, "fetched_at"))
        clock_read(text_field(stored, "fetched_at"), &fetched_at);
    double kept_s = fabs((double)(clock_moment() - fetched_at)) / SECOND;
    bool is_fresh =
        kept_s < FRESH_S && json_array_size(kept) > 0 && !settings_is_on(uplink->settings, "refresh");
    AUTO(json_t) *items = is_fresh ? json_incref(kept) : fetch(uplink, problem);
    *age_s = items ? 0 : kept_s;
    return read_items(items ? items : kept);
}
