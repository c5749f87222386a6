#include "agent/parent/daemon/due_runs.h"

#include <stdlib.h>

#include "agent/parent/state/journal.h"
#include "agent/parent/pass/known_devices.h"
#include "agent/parent/pass/pass.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/pass/selection.h"
#include "agent/os/stop.h"
#include "common/documents/document.h"
#include "common/os/log.h"

typedef struct {
    Uplink *uplink;
    Schedule *schedule;
    Pass pass;
    json_t *busy; /* the keys of the devices that have been put off in this shift */
    ShiftEnd end;
} Shift;

static void raise_end(Shift *shift, ShiftEnd end) {
    shift->end = end > shift->end ? end : shift->end;
}

static void keep(Shift *shift, const json_t *run) {
    char *body = document_serialise(run);
    uplink_keep(shift->uplink, run, body);
    free(body);
}

/* True if the device has had its run. Of those that are put off only a round's first is kept: it shows the
 * server that the device is still there, and more would only bury its history. */
static bool measure(Shift *shift, size_t index, const Plan *plan, const char *trigger) {
    const json_t *device = shift->pass.inventory.devices[index].description;
    if (stop_is_asked() || schedule_quiet_until(shift->schedule)) {
        raise_end(shift, SHIFT_CUT_SHORT);
        return false;
    }
    char *key = census_key(device);
    json_t *run = NULL;
    if (!json_object_get(shift->busy, key)) {
        log_info("Measuring %s (%s), for a %s.", text_field(device, "uid"), text_field(device, "model"),
                 trigger);
        run = pass_measure(&shift->pass, index, plan, trigger);
    }
    bool is_put_off = !run || (run_disturbance(run) && !settings_is_on(shift->pass.settings, "force"));
    if (run && (!is_put_off || schedule_put_off(shift->schedule, device)))
        keep(shift, run);
    if (is_put_off) {
        json_object_set_new(shift->busy, key, json_true());
        raise_end(shift, SHIFT_PUT_OFF);
    }
    json_decref(run);
    free(key);
    return !is_put_off && !stop_is_asked();
}

static bool is_asked_for(const Shift *shift, const json_t *request, size_t index) {
    const json_t *wanted = json_object_get(request, "device"),
                 *device = shift->pass.inventory.devices[index].description;
    return selection_has_device(shift->pass.settings, &shift->pass.inventory, index) &&
           (!json_is_object(wanted) ||
            (text_equal(text_field(wanted, "uid"), text_field(device, "uid")) &&
             text_equal(text_field(wanted, "platform"), text_field(device, "platform"))));
}

/* Gives how many of its devices there are, and in `left` how many still wait. */
static size_t measure_for(Shift *shift, json_t *request, const Plan *plan, size_t *left) {
    size_t devices = 0;
    if (!json_is_object(json_object_get(request, "measured")))
        json_object_set_new(request, "measured", json_object());
    json_t *measured = json_object_get(request, "measured");
    for (size_t i = 0; i < shift->pass.inventory.count; i++) {
        if (!is_asked_for(shift, request, i))
            continue;
        char *key = census_key(shift->pass.inventory.devices[i].description);
        if (json_object_get(measured, key) || measure(shift, i, plan, "request"))
            json_object_set_new(measured, key, json_true());
        else
            ++*left;
        devices++;
        free(key);
    }
    return devices;
}

static void serve(Shift *shift, json_t *request) {
    json_int_t id = json_integer_value(json_object_get(request, "id"));
    if (schedule_has_closed(shift->schedule, id))
        return;
    Plan plan;
    Error refusal;
    size_t left = 0;
    bool ok = planning_for_request(shift->pass.settings, request, &plan, &refusal) &&
              (measure_for(shift, request, &plan, &left) > 0 ||
               fail(&refusal, "the device is not there, or the agent's 'device' setting leaves it out"));
    if (!ok)
        log_warning("request %lld is refused: %s", id, refusal.message);
    if (left == 0)
        schedule_close_request(shift->schedule, id, ok ? NULL : refusal.message);
    plan_free(&plan);
}

static void pay_what_is_owed(Shift *shift) {
    const Settings *settings = shift->pass.settings;
    const Inventory *inventory = &shift->pass.inventory;
    Plan plan;
    Error error;
    /* Read for each shift, so that a new drop-in needs no restart. */
    bool has_plan = planning_read(settings, &plan, &error);
    journal_notice(shift->uplink->folder, "benchmark", NULL, has_plan ? plan.broken_manifest : error.message);
    if (!has_plan)
        journal_error(shift->uplink->folder, error.message);
    for (size_t i = 0; has_plan && i < inventory->count; i++) {
        const FoundDevice *device = &inventory->devices[i];
        const char *trigger = selection_has_device(settings, inventory, i)
                                  ? schedule_owes(shift->schedule, device->description, device->fault)
                                  : NULL;
        if (trigger && measure(shift, i, &plan, trigger))
            schedule_settle(shift->schedule, device->description, device->fault);
    }
    plan_free(&plan);
}

ShiftEnd shift_work(Uplink *uplink, Schedule *schedule, json_t *requests) {
    Shift shift = {uplink,
                   schedule,
                   {uplink->settings, uplink->folder, COURTESY_FULL, .is_reported = true},
                   json_object(),
                   SHIFT_DONE};
    Error error;
    bool has_devices = pass_begin(&shift.pass, 0, &error) &&
                       selection_check_devices(uplink->settings, &shift.pass.inventory, &error);
    if (stop_is_asked() || (!has_devices && error.kind == ERROR_UNAVAILABLE)) {
        shift.end = SHIFT_CUT_SHORT;
    } else {
        journal_notice(uplink->folder, "devices", NULL,
                       has_devices || shift.pass.inventory.broken.count ? NULL : error.message);
        if (!has_devices)
            journal_error(uplink->folder, error.message);
        shift.end = has_devices && shift.pass.inventory.broken.count == 0 ? SHIFT_DONE : SHIFT_TROUBLED;
        for (size_t i = 0; i < json_array_size(requests); i++)
            serve(&shift, json_array_get(requests, i));
        pay_what_is_owed(&shift);
    }
    pass_end(&shift.pass);
    json_decref(shift.busy);
    return shift.end;
}
