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
    json_t *stored =
        json_pack("{ss sO}", "fetched_at", clock_now().text, "items", json_object_get(reply, "baselines"));
    Error error;
    if (stored && !state_write(folder, FILE_NAME, stored, &error))
        log_warning("%s", error.message);
    json_decref(stored);
}

static json_t *fetch(Uplink *uplink, Error *problem) {
    if (!uplink->way.server) {
        error_set(problem, ERROR_FAILED, "this host is enrolled offline");
        return NULL;
    }
    json_t *extras = json_object();
    baselines_ask(extras);
    uplink->way.patience_s = PATIENCE_S;
    uplink_finish_rotation(uplink);
    json_t *reply = check_in(uplink, extras, problem), *items = json_object_get(reply, "baselines");
    if (reply && !items)
        error_set(problem, ERROR_FAILED, "%s gives no baselines", uplink->way.server);
    baselines_keep(uplink->folder, reply);
    json_incref(items);
    json_decref(reply);
    json_decref(extras);
    return items;
}

json_t *baselines_get(Uplink *uplink, double *age_s, Error *problem) {
    json_t *stored = state_read(uplink->folder, FILE_NAME), *kept = json_object_get(stored, "items");
    Moment fetched_at = 0;
    if (text_field(stored, "fetched_at"))
        clock_read(text_field(stored, "fetched_at"), &fetched_at);
    double kept_s = fabs((double)(clock_moment() - fetched_at)) / SECOND;
    bool is_fresh =
        kept_s < FRESH_S && json_array_size(kept) > 0 && !settings_is_on(uplink->settings, "refresh");
    json_t *items = is_fresh ? json_incref(kept) : fetch(uplink, problem);
    *age_s = items ? 0 : kept_s;
    if (!items)
        items = json_is_array(kept) ? json_incref(kept) : json_array();
    json_decref(stored);
    return items;
}
