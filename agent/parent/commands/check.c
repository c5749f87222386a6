/* One line and an exit code, as Nagios wants them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/parent/check/baselines.h"
#include "agent/parent/check/judgement.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/pass/runs.h"
#include "agent/parent/pass/selection.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/state/journal.h"
#include "common/os/clock.h"

#define DEFAULT_WAIT_S 60
#define DEFAULT_WARNING_PERCENT 5
#define DEFAULT_CRITICAL_PERCENT 20

static const struct {
    const char *word;
    int code;
} GRADES[] = {[GRADE_OK] = {"OK", 0},
              [GRADE_WARNING] = {"WARNING", 1},
              [GRADE_CRITICAL] = {"CRITICAL", 2},
              [GRADE_UNKNOWN] = {"UNKNOWN", 3}};

typedef struct {
    Pass pass;
    Plan plan;
    Limits limits;
    Baselines baselines;
    Judgement judgement;
    size_t devices;
    char *remark; /* on the baselines; NULL if they are current */
} Check;

/* The judgements of one measurement of some devices, by their places in the inventory. */
typedef struct {
    const Check *check;
    Judgement *of;
} Round;

static void judge_run(void *context, const FoundDevice *device, const Run *run) {
    const Round *round = context;
    const Check *check = round->check;
    judgement_of_run(run, &check->baselines, &check->limits,
                     &round->of[device - check->pass.inventory.items]);
}

/* The caller frees the array. */
static Judgement *measure(Check *check, const Subjects *subjects) {
    Round round = {check, array_of(Judgement, check->pass.inventory.count)};
    runs_make(&check->pass, &check->plan, subjects, (RunListener){NULL, judge_run, &round});
    return round.of;
}

static bool is_only_slow(const Judgement *judgement) {
    return judgement->grade >= GRADE_WARNING && judgement->loss < 1;
}

/* A node is drained on this verdict, so a device must be slow twice. */
static void judge_devices(Check *check) {
    const Inventory *inventory = &check->pass.inventory;
    AUTO_FREE Subjects subjects = runs_choose(&check->pass, "check"), slow = {0};
    AUTO_FREE Judgement *first = measure(check, &subjects);
    for (size_t i = 0; i < inventory->count; i++)
        if (is_only_slow(&first[i]))
            list_add(&slow, ((Subject){&inventory->items[i], "check"}));
    AUTO_FREE Judgement *second = measure(check, &slow);
    for (size_t i = 0; i < inventory->count; i++) {
        bool takes_second =
            is_only_slow(&first[i]) && (second[i].grade <= first[i].grade || second[i].loss >= 1);
        free(takes_second ? first[i].reason : second[i].reason);
        judgement_merge(&check->judgement, takes_second ? &second[i] : &first[i]);
    }
    check->devices = subjects.count;
}

static bool is_listed(const Inventory *inventory, const DeviceInfo *device) {
    for (size_t i = 0; i < inventory->count; i++)
        if (device_info_is(&inventory->items[i].info, device->uid, device->platform))
            return true;
    return false;
}

/* The server's list holds until an admin retires the device. */
static void judge_absences(Check *check) {
    const Inventory *inventory = &check->pass.inventory;
    for (size_t i = 0; i < inventory->broken.count; i++)
        judgement_add(&check->judgement, GRADE_CRITICAL, "%s", inventory->broken.items[i].fault);
    const char *last = NULL;
    for (size_t i = 0; i < check->baselines.count; i++) {
        const DeviceInfo *device = &check->baselines.items[i].device;
        if (!text_equal(device->uid, last) && !is_listed(inventory, device) &&
            selection_names(check->pass.settings, device))
            judgement_add(&check->judgement, GRADE_CRITICAL, "%s (%s) is missing", last = device->uid,
                          device->model);
    }
}

static void load_baselines(Check *check, Uplink *uplink) {
    double age_s = 0;
    Error problem;
    check->baselines = baselines_get(uplink, &age_s, &problem);
    if (age_s > 0 && check->baselines.count > 0)
        check->remark = text_format("baselines from %s ago", clock_describe(age_s).text);
    else if (age_s > 0)
        check->remark = text_copy(problem.message);
}

static bool read_limits(const Settings *settings, Limits *limits, Error *error) {
    long long warning = DEFAULT_WARNING_PERCENT, critical = DEFAULT_CRITICAL_PERCENT;
    bool ok = settings_get_number(settings, "warning", 0, 100, &warning, error) &&
              settings_get_number(settings, "critical", 0, 100, &critical, error);
    *limits = (Limits){(double)warning / 100, (double)critical / 100};
    return ok;
}

static bool judge_machine(Check *check, Uplink *uplink, Error *error) {
    const Settings *settings = check->pass.settings;
    if (!read_limits(settings, &check->limits, error) || !planning_for_check(settings, &check->plan, error) ||
        !uplink_load_enrolled(uplink, error))
        return false;
    load_baselines(check, uplink);
    bool has_devices = pass_begin(&check->pass, DEFAULT_WAIT_S, error);
    if (check->pass.is_listed)
        judge_absences(check);
    bool ok = has_devices && selection_check_devices(settings, &check->pass.inventory, error);
    if (ok)
        judge_devices(check);
    pass_end(&check->pass);
    return ok;
}

/* In Nagios a bar starts the performance data, so none may stand in the text. */
static void print_verdict(const Check *check, const char *folder) {
    const Judgement *judgement = &check->judgement;
    AUTO(Buffer) text = {0};
    if (judgement->reason)
        buffer_append_text(&text, judgement->reason);
    else
        buffer_format(&text, "%zu result%s of %zu device%s as expected", judgement->judged,
                      text_plural(judgement->judged), check->devices, text_plural(check->devices));
    if (judgement->troubles > 1)
        buffer_format(&text, ", and %zu more", judgement->troubles - 1);
    if (check->remark)
        buffer_format(&text, "; %s", check->remark);
    for (char *bar = text.data; (bar = strchr(bar, '|'));)
        *bar = '/';
    AUTO_FREE char *line = text_clean(text.data),
                   *whole = text_format("%s - %s", GRADES[judgement->grade].word, line);
    printf("CLFLEET %s | devices=%zu judged=%zu troubles=%zu\n", whole, check->devices, judgement->judged,
           judgement->troubles);
    if (judgement->grade != GRADE_UNKNOWN)
        journal_notice(folder, "check", NULL, judgement->grade == GRADE_OK ? NULL : whole);
}

int command_check(const Settings *settings, const Error *misuse) {
    Error error = misuse ? *misuse : (Error){0};
    AUTO_FREE char *folder = misuse ? NULL : state_folder(settings, &error);
    Check check = {.pass = {settings, folder, .courtesy = COURTESY_FULL}};
    AUTO(Uplink) uplink = {settings, .folder = folder};
    if (!folder || !judge_machine(&check, &uplink, &error))
        judgement_add(&check.judgement, GRADE_UNKNOWN, "%s", error.message);
    print_verdict(&check, folder);
    free(check.judgement.reason);
    free(check.remark);
    free(check.baselines.items);
    plan_free(&check.plan);
    return GRADES[check.judgement.grade].code;
}
