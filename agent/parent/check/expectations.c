#include "agent/parent/check/expectations.h"

#include "agent/parent/upload/check_in.h"
#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/os/log.h"

#define FILE_NAME "baselines.json"
/* Baselines cost the server far more than findings, and a prolog may run often on each of a thousand hosts.
 */
#define FRESH_S 600
/* A server that has let a check wait in vain is not asked again for this long. */
#define SPARED_S 60
#define SLOW_FAILURE_S 0.5

static double age_of(const json_t *stored, const char *name) {
    Moment moment = 0;
    return text_field(stored, name) && clock_read(text_field(stored, name), &moment)
               ? fabs((double)(clock_moment() - moment)) / SECOND
               : INFINITY;
}

static void save(const char *folder, const json_t *stored) {
    Error error;
    if (!state_write(folder, FILE_NAME, stored, &error))
        log_warning("%s", error.message);
}

static void ask_for_all(const json_t *stored, json_t *extras) {
    json_object_set_new(extras, "wants", json_pack("[ss]", "baselines", "findings"));
    json_object_set(extras, "models", json_object_get(stored, "models"));
}

static void take_all(json_t *stored, const json_t *reply) {
    json_object_set_new(stored, "fetched_at", json_string(clock_now().text));
    json_object_set(stored, "items", json_object_get(reply, "baselines"));
    json_object_update_new(stored, fields_pick(reply, NAMES("references", "findings", "retired")));
    json_object_del(stored, "silent_at");
}

void expectations_ask(const char *folder, json_t *extras) {
    AUTO(json_t) *stored = state_read(folder, FILE_NAME);
    ask_for_all(stored, extras);
}

void expectations_keep(const char *folder, const json_t *reply) {
    AUTO(json_t) *stored = json_object_get(reply, "baselines") ? state_read(folder, FILE_NAME) : NULL;
    if (stored) {
        take_all(stored, reply);
        save(folder, stored);
    }
}

/* As the file would hold them, which rounds numbers. */
static bool has_same_findings(const json_t *stored, const json_t *reply) {
    AUTO(json_t) *old = fields_pick(stored, NAMES("findings", "retired")),
                 *new = fields_pick(reply, NAMES("findings", "retired"));
    AUTO_FREE char *before = document_serialise(old), *now = document_serialise(new);
    return text_equal(before, now);
}

/* An accepted finding or a retired device changes the baselines too. */
static bool fetch(Uplink *uplink, json_t *stored, bool is_fresh, Error *problem) {
    AUTO(json_t) *extras = json_pack("{s[s]}", "wants", "findings");
    uplink_finish_rotation(uplink);
    if (is_fresh) {
        AUTO(json_t) *reply = check_in(uplink, extras, problem);
        if (!reply || has_same_findings(stored, reply))
            return reply;
        json_object_update_new(stored, fields_pick(reply, NAMES("findings", "retired")));
    }
    ask_for_all(stored, extras);
    AUTO(json_t) *reply = check_in(uplink, extras, problem);
    if (!json_object_get(reply, "baselines"))
        return reply && fail(problem, "%s gives no baselines", uplink->endpoint.server);
    take_all(stored, reply);
    save(uplink->folder, stored);
    return true;
}

static bool refresh(Uplink *uplink, json_t *stored, json_t *models, Error *problem) {
    bool is_forced = settings_is_on(uplink->settings, "refresh");
    if (!uplink->enrolment.host)
        return fail(problem, "%s holds no enrolment, so the server's findings are not checked",
                    uplink->folder);
    if (!uplink->endpoint.server)
        return fail(problem, "this host is enrolled offline");
    if (age_of(stored, "silent_at") < SPARED_S && !is_forced)
        return fail(problem, "%s does not answer", uplink->endpoint.server);
    bool is_fresh = age_of(stored, "fetched_at") < FRESH_S && !is_forced &&
                    json_array_size(json_object_get(stored, "items")) > 0 &&
                    json_equal(models, json_object_get(stored, "models"));
    double start_s = clock_seconds();
    json_object_set(stored, "models", models);
    if (fetch(uplink, stored, is_fresh, problem))
        return true;
    if (clock_seconds() - start_s >= SLOW_FAILURE_S) {
        AUTO(json_t) *marked = state_read(uplink->folder, FILE_NAME);
        json_object_set_new(marked, "silent_at", json_string(clock_now().text));
        save(uplink->folder, marked);
    }
    return false;
}

static Norm read_norm(const json_t *item, const char *name) {
    Norm norm;
    return json_unpack(json_object_get(item, name), "{sF sF}", "value", &norm.value, "tolerance",
                       &norm.tolerance) == 0
               ? norm
               : (Norm){NAN, NAN};
}

static const char *text_of(const json_t *item, const char *name) {
    return text_field(item, name) ? text_field(item, name) : "";
}

/* Takes over `stored`. */
static Expectations read_stored(json_t *stored) {
    Expectations read = {.stored = stored, .has_been_asked = true};
    const json_t *item = NULL;
    size_t index = 0;
    for (const char *const *list = NAMES("items", "references"); *list; list++)
        json_array_foreach (json_object_get(stored, *list), index, item)
            list_add(&read.baselines,
                     (Baseline){device_info_from_json(item), label_format("%s", text_of(item, "metric")),
                                label_format("%s", text_of(item, "unit")), fields_number(item, "method"),
                                read_norm(item, "past"), read_norm(item, "cohort"),
                                read_norm(item, "reference")});
    json_array_foreach (json_object_get(stored, "findings"), index, item)
        list_add(&read.findings,
                 (OpenFinding){text_of(item, "id"), text_of(item, "state"), text_of(item, "title"),
                               text_of(item, "uid"), text_of(item, "platform"), text_of(item, "kind"),
                               text_of(item, "shape"), text_of(item, "metric"), text_of(item, "area"),
                               text_of(item, "reason_code"), fields_number(item, "value"),
                               fields_number(item, "reference"), fields_number(item, "change")});
    return read;
}

void expectations_update(Expectations *expectations, Uplink *uplink, json_t *models, long patience_s) {
    AUTO(json_t) *wanted = models;
    if (expectations->has_been_asked &&
        (expectations->remark || json_equal(wanted, json_object_get(expectations->stored, "models"))))
        return;
    expectations_free(expectations);
    json_t *stored = state_read(uplink->folder, FILE_NAME);
    Error problem;
    uplink->endpoint.patience_s = patience_s;
    bool is_current = refresh(uplink, stored, wanted, &problem);
    uplink->endpoint.patience_s = 0;
    *expectations = read_stored(stored);
    if (!is_current)
        expectations->remark =
            json_array_size(json_object_get(stored, "items")) > 0
                ? text_format("baselines from %s ago", clock_describe(age_of(stored, "fetched_at")).text)
                : text_copy(problem.message);
}

bool expectations_retire(const Expectations *expectations, const DeviceInfo *device) {
    const json_t *item = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(expectations->stored, "retired"), index, item)
        if (device_info_is(device, text_field(item, "uid"), text_field(item, "platform")))
            return true;
    return false;
}

void expectations_free(Expectations *expectations) {
    list_free(&expectations->baselines);
    list_free(&expectations->findings);
    json_decref(expectations->stored);
    free(expectations->remark);
    *expectations = (Expectations){0};
}
