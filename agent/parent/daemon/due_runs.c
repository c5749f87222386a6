#include "agent/parent/daemon/due_runs.h"

#include "agent/os/stop.h"
#include "agent/parent/check/evidence.h"
#include "agent/parent/pass/runs.h"
#include "agent/parent/pass/selection.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/state/journal.h"
#include "common/os/log.h"

typedef struct {
    Uplink *uplink;
    Schedule *schedule;
    Pass pass;
    Texts busy;          /* the keys of the devices that have been put off this time */
    RunRequest *request; /* that is being served; NULL for the schedule */
    RunsOutcome outcome;
} Attempt;

static void raise_outcome(Attempt *attempt, RunsOutcome outcome) {
    attempt->outcome = outcome > attempt->outcome ? outcome : attempt->outcome;
}

static bool may_begin(void *context, Subject subject) {
    Attempt *attempt = context;
    const DeviceInfo *device = &subject.device->info;
    if (stop_is_asked() || schedule_quiet_until(attempt->schedule)) {
        raise_outcome(attempt, subject.trigger ? RUNS_CUT_SHORT : RUNS_DONE);
        return false;
    }
    if (texts_have(&attempt->busy, device_info_key(device).text))
        return false;
    if (subject.trigger)
        log_info("Measuring %s (%s), for a %s.", device->uid, device->model, subject.trigger);
    return true;
}

/* Of the runs that are put off only a round's first is kept: it shows the server that the device is still
 * there, and more would only bury its history. */
static void take_run(void *context, const FoundDevice *device, const Run *run) {
    Attempt *attempt = context;
    const DeviceKey key = device_info_key(&device->info);
    bool is_put_off = run->disturbance && !settings_is_on(attempt->pass.settings, "force");
    if (!is_put_off || schedule_put_off(attempt->schedule, &device->info)) {
        AUTO_FREE char *body = run_serialise(run);
        uplink_keep(attempt->uplink, body);
    }
    evidence_note_burn(attempt->pass.state_folder, run);
    if (is_put_off) {
        texts_add(&attempt->busy, text_copy(key.text));
        raise_outcome(attempt, RUNS_PUT_OFF);
    } else if (!stop_is_asked() && attempt->request) {
        texts_add(&attempt->request->measured, text_copy(key.text));
    } else if (!stop_is_asked()) {
        schedule_mark_measured(attempt->schedule, &device->info, device->fault);
    }
}

static void measure(Attempt *attempt, RunRequest *request, const Plan *plan, const Subjects *subjects) {
    attempt->request = request;
    runs_make(&attempt->pass, plan, subjects, (RunListener){may_begin, take_run, attempt});
}

/* Gives how many of its devices there are, and in `left` how many still wait. */
static size_t measure_for(Attempt *attempt, RunRequest *request, const Plan *plan, size_t *left) {
    AUTO_FREE Subjects chosen = runs_choose(&attempt->pass, "request"), due = {0};
    if (request->burn_s > 0 && !request->names_device)
        runs_drop_doubles(&chosen);
    size_t devices = 0, before = request->measured.count;
    for (size_t i = 0; i < chosen.count; i++) {
        const DeviceInfo *device = &chosen.items[i].device->info;
        if (request->names_device && !device_info_is(device, request->uid, request->platform))
            continue;
        devices++;
        if (!texts_have(&request->measured, device_info_key(device).text))
            list_add(&due, chosen.items[i]);
    }
    measure(attempt, request, plan, &due);
    *left = due.count - (request->measured.count - before);
    return devices;
}

static void make_requested_runs(Attempt *attempt, RunRequest *request) {
    const Settings *settings = attempt->pass.settings;
    long long id = request->id;
    if (schedule_has_closed(attempt->schedule, id))
        return;
    AUTO(Plan) plan = {0};
    Error refusal;
    size_t left = 0;
    bool ok = (request->burn_s > 0
                   ? planning_for_requested_burn(settings, request->burn_s, &plan, &refusal)
                   : planning_for_request(settings, request->profile, &request->metrics, &plan, &refusal)) &&
              (measure_for(attempt, request, &plan, &left) > 0 ||
               fail(&refusal, "the device is not there, or the agent's 'device' setting leaves it out"));
    if (!ok)
        log_warning("request %lld is refused: %s", id, refusal.message);
    if (left == 0)
        schedule_close_request(attempt->schedule, id, ok ? NULL : refusal.message);
}

static void make_scheduled_runs(Attempt *attempt) {
    const Settings *settings = attempt->pass.settings;
    AUTO_FREE Subjects chosen = runs_choose(&attempt->pass, NULL), due = {0};
    AUTO(Plan) plan = {0};
    Error error;
    /* Read each time, so that a new drop-in needs no restart. */
    bool has_plan = planning_read(settings, &plan, &error);
    journal_notice(attempt->uplink->folder, "benchmark", NULL,
                   has_plan ? plan.broken_manifest : error.message);
    if (!has_plan)
        journal_error(attempt->uplink->folder, error.message);
    for (Subject *subject = chosen.items; has_plan && subject < chosen.items + chosen.count; subject++) {
        subject->trigger =
            schedule_due_trigger(attempt->schedule, &subject->device->info, subject->device->fault);
        if (subject->trigger)
            list_add(&due, *subject);
    }
    if (has_plan)
        measure(attempt, NULL, &plan, &due);
}

RunsOutcome due_runs_make(Uplink *uplink, Schedule *schedule, RunRequests *requests) {
    Attempt attempt = {uplink,
                       schedule,
                       {uplink->settings, uplink->folder, COURTESY_FULL, .is_reported = true},
                       .outcome = RUNS_DONE};
    Error error;
    bool has_devices = pass_begin(&attempt.pass, 0, &error) &&
                       selection_check_devices(uplink->settings, &attempt.pass.inventory, &error);
    if (stop_is_asked() || (!has_devices && error.kind == ERROR_UNAVAILABLE)) {
        attempt.outcome = RUNS_CUT_SHORT;
    } else {
        journal_notice(uplink->folder, "devices", NULL,
                       has_devices || attempt.pass.inventory.broken.count ? NULL : error.message);
        if (!has_devices)
            journal_error(uplink->folder, error.message);
        attempt.outcome = has_devices && attempt.pass.inventory.broken.count == 0 ? RUNS_DONE : RUNS_TROUBLED;
        for (size_t i = 0; i < requests->count; i++)
            make_requested_runs(&attempt, &requests->items[i]);
        make_scheduled_runs(&attempt);
    }
    pass_end(&attempt.pass);
    texts_free(&attempt.busy);
    return attempt.outcome;
}
