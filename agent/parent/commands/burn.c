/* Loads the devices, and ends with a verdict as `check` does. */
#include "agent/os/stop.h"
#include "agent/parent/check/presence.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/commands/output.h"
#include "agent/parent/pass/runs.h"
#include "agent/parent/run/burn_record.h"
#include "agent/parent/run/planning.h"

#define SERVER_PATIENCE_S 5
/* At their power limit sound cards of one model differ by several percent. */
#define SIBLING_TOLERANCE 0.1

typedef struct {
    DeviceInfo device;
    Outcome outcome;
} Speed;

typedef struct {
    Pass pass;
    Uplink *uplink;
    Plan plan;
    Judge judge;
    Judgement judgement;
    LIST_OF(Speed) speeds; /* of what devices do not share */
    size_t devices;
} Trial;

static void judge_droop(const Run *run, Judgement *judgement) {
    const Result *droop = run_find_value(run, BURN_DROOP);
    if (droop &&
        droop->value >= (run->device.type == DEVICE_CPU ? CPU_DROOP_WARNING_PERCENT : DROOP_WARNING_PERCENT))
        judgement_add(judgement, GRADE_WARNING, "%s drooped by %.1f%%", run->device.uid, droop->value);
}

/* The last result sums up the others. */
static void judge_run(Trial *trial, const Run *run) {
    const Result *passed = &run->results.items[run->results.count - 1];
    Judgement *judgement = &trial->judgement;
    const char *uid = run->device.uid;
    bool has_failed = result_status(passed) >= STATUS_FAILED;
    if (has_failed)
        judgement_add(judgement, GRADE_CRITICAL, "%s failed its burn: %s", uid, passed->message);
    else if (run->disturbance || result_status(passed) == STATUS_SKIPPED)
        judgement_add(judgement, passed->reason == REASON_HOT ? GRADE_WARNING : GRADE_UNKNOWN,
                      "%s is not proven: %s", uid, run->disturbance ? run->disturbance : passed->message);
    if (has_failed)
        return;
    judge_health(&trial->judge, &run->device, &run->health, judgement);
    if (run->disturbance)
        return;
    judge_droop(run, judgement);
    for (const Result *result = run->results.items; result < passed; result++) {
        const Outcome outcome = outcome_of(run, result);
        if (!result->has_value || result->metric->area == AREA_OTHER)
            continue;
        judge_outcome(&trial->judge, &run->device, &outcome, judgement);
        if (result->metric->area != AREA_LINK)
            list_add(&trial->speeds, ((Speed){run->device, outcome}));
    }
}

/* A new host has no baselines, but its cards have each other. */
static void judge_siblings(Trial *trial) {
    const Speed *end = trial->speeds.items + trial->speeds.count;
    for (const Speed *own = trial->speeds.items; own < end; own++) {
        AUTO_FREE Numbers others = {0};
        for (const Speed *other = trial->speeds.items; other < end; other++)
            if (other != own && own->device.type != DEVICE_CPU &&
                text_equal(other->device.model, own->device.model) &&
                other->device.compute_units == own->device.compute_units &&
                text_equal(other->outcome.metric.text, own->outcome.metric.text))
                list_add(&others, other->outcome.value);
        if (others.count > 0)
            judge_against(&trial->judge, &own->device, &own->outcome,
                          (Norm){stats_median(others.items, others.count), SIBLING_TOLERANCE},
                          "its siblings in this host", &trial->judgement);
    }
}

static void take_run(void *context, const FoundDevice *device, const Run *run) {
    Trial *trial = context;
    output_add(&trial->pass, trial->uplink, device, run);
    evidence_note_burn(trial->pass.state_folder, run);
    judge_run(trial, run);
    trial->devices++;
}

static bool burn(Trial *trial, long long expected_count, Error *error) {
    Pass *pass = &trial->pass;
    if (!pass_begin(pass, OUTPUT_USUAL_WAIT_S, error) && !pass->is_listed)
        return false;
    if (pass->is_reported)
        expectations_update(&trial->judge.expected, trial->uplink, inventory_models(&pass->inventory),
                            SERVER_PATIENCE_S);
    presence_judge(pass->settings, &pass->inventory, &trial->judge.expected, expected_count,
                   &trial->judgement);
    AUTO_FREE Subjects subjects = runs_choose(pass, "command");
    runs_drop_doubles(&subjects);
    stop_listen();
    runs_make(pass, &trial->plan, &subjects, (RunListener){NULL, take_run, trial});
    stop_listen(); /* what a stopped burn has is uploaded too */
    judge_siblings(trial);
    return true;
}

static bool carry_out(const Settings *settings, Trial *trial, Error *error) {
    double seconds = BURN_USUAL_S;
    long long expected_count = 0;
    if (!settings_get_span(settings, "for", (SpanBounds){BURN_SHORTEST, BURN_LONGEST, NULL}, &seconds,
                           error) ||
        !judge_read_limits(settings, &trial->judge, error) ||
        (settings_source(settings, "expect") == SOURCE_FLAG &&
         !presence_read_count(settings, &expected_count, error)) ||
        !planning_for_burn(settings, seconds, &trial->plan, error) ||
        !output_prepare(&trial->plan, trial->uplink, &trial->pass, error))
        return false;
    bool ok = burn(trial, expected_count, error);
    pass_end(&trial->pass);
    return output_finish(&trial->pass, trial->uplink, error) && ok;
}

int command_burn(const Settings *settings, const Error *misuse) {
    Error error = misuse ? *misuse : (Error){0};
    AUTO_FREE char *folder = misuse ? NULL : state_folder(settings, &error);
    AUTO(Uplink) uplink = {settings, .folder = folder};
    Trial trial = {{settings, folder, .courtesy = COURTESY_ASKED}, .uplink = &uplink};
    /* As for `run`, no folder is needed where there can be none. */
    if (misuse || (!folder && error.kind != ERROR_INVALID) || !carry_out(settings, &trial, &error))
        judgement_add(&trial.judgement, GRADE_UNKNOWN, "%s", error.message);
    AUTO_FREE char *all_is_well =
        text_format("%zu device%s passed %s of %s without an error", trial.devices,
                    text_plural(trial.devices), clock_describe(trial.plan.burn.seconds).text,
                    trial.plan.burn.phases == BURN_ALL_PHASES ? "load" : "the chosen phases");
    int code = judgement_print(&trial.judgement, all_is_well, NULL, trial.devices,
                               settings_is_on(settings, "json") ? stderr : stdout);
    list_free(&trial.speeds);
    expectations_free(&trial.judge.expected);
    plan_free(&trial.plan);
    return code;
}
