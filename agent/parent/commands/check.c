/* One line and an exit code, as Nagios wants them. */
#include "agent/os/stop.h"
#include "agent/parent/check/examination.h"
#include "agent/parent/check/presence.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/state/journal.h"

#define MOST_DEADLINE_S 86400
/* Of the deadline, for ending the workers and saying the verdict. */
#define CLOSING_SHARE 0.2
#define MOST_CLOSING_S 0.5
/* A driver that is silent for half of the deadline has hung. Compiling can take a sound one this long. */
#define LEAST_SILENCE_S 10

typedef struct {
    Judgement judgement;
    size_t devices, busy;
    Moment oldest; /* of the results that it rests on */
} Verdict;

/* With only the sensors read, no earlier speed counts. But a device that failed has not been cleared. */
static void judge_results(const Examination *e, const Dossier *dossier, Verdict *verdict) {
    AUTO(Texts) metrics = examination_metrics(e, dossier);
    Judgement *judgement = &verdict->judgement;
    size_t judged = judgement->judged, troubles = judgement->troubles;
    const char *uid = dossier->device.uid;
    for (size_t i = 0; i < metrics.count; i++) {
        const Outcome *outcome = dossier_find(dossier, metrics.items[i]);
        if (!outcome || (e->reads_only_sensors && outcome_status(outcome) < STATUS_FAILED))
            continue;
        judge_outcome(&e->judge, &dossier->device, outcome, judgement);
        verdict->oldest = outcome->at < verdict->oldest ? outcome->at : verdict->oldest;
    }
    verdict->busy += *dossier->why_unmeasured != '\0';
    if (e->reads_only_sensors || judgement->judged > judged || judgement->troubles > troubles)
        return;
    if (*dossier->why_unmeasured)
        judgement_add(judgement, GRADE_UNKNOWN, "%s is busy, and has no earlier verdict: %s", uid,
                      dossier->why_unmeasured);
    else
        judgement_add(judgement, GRADE_UNKNOWN, "%s has no baseline yet", uid);
}

static void judge_device(const Examination *e, const Dossier *dossier, Verdict *verdict) {
    const DeviceInfo *device = &dossier->device;
    const Reading health = dossier_health(dossier, !e->reads_only_sensors);
    Judgement *judgement = &verdict->judgement;
    judge_results(e, dossier, verdict);
    judge_health(&e->judge, device, &health, judgement);
    judge_findings(&e->judge, device, judgement);
    if (dossier_find(dossier, BURN_PASSED))
        judge_failed_burn(&e->judge, device, dossier_find(dossier, BURN_PASSED), judgement);
    if (*dossier->sensor_fault)
        judgement_add(judgement, GRADE_UNKNOWN, "the sensors of %s cannot be read: %s", device->uid,
                      dossier->sensor_fault);
    else if (e->reads_only_sensors && !reading_tells_of_health(&dossier->at_rest))
        judgement_add(judgement, GRADE_UNKNOWN, "%s has no sensors that can be read", device->uid);
    if (e->reads_only_sensors && dossier->sensed_at < verdict->oldest)
        verdict->oldest = dossier->sensed_at;
}

static void judge_machine(Examination *e, Verdict *verdict) {
    AUTO_FREE Subjects subjects = examination_subjects(e);
    presence_judge(e->pass.settings, &e->evidence.listing, &e->judge.expected, e->expected_count,
                   &verdict->judgement);
    for (size_t i = 0; i < subjects.count; i++)
        judge_device(e, evidence_of(&e->evidence, &subjects.items[i].device->info), verdict);
    verdict->devices = subjects.count;
    if (subjects.count == 0 && verdict->judgement.grade == GRADE_OK)
        judgement_add(&verdict->judgement, GRADE_UNKNOWN, "every device is retired");
}

/* In seconds, as for the timeout, or with a unit, as for the age. */
static bool read_deadline(const Settings *settings, double *seconds, Error *error) {
    long long whole = 0;
    if (!settings_get_number(settings, "deadline", 1, MOST_DEADLINE_S, &whole, error))
        return settings_get_span(settings, "deadline", (SpanBounds){"1 s", "1 day", NULL}, seconds, error);
    *seconds = (double)whole;
    return true;
}

static bool read_options(const Settings *settings, Examination *e, Error *error) {
    e->reads_only_sensors = settings_is_on(settings, "sensors");
    if (!judge_read_limits(settings, &e->judge, error) ||
        !presence_read_count(settings, &e->expected_count, error) ||
        !read_deadline(settings, &e->deadline_s, error) ||
        !settings_get_span(settings, "cached", (SpanBounds){"0 s", "30 days", NULL}, &e->cached_s, error))
        return false;
    if (e->deadline_s > 0) {
        stop_at(clock_seconds() + e->deadline_s - fmin(CLOSING_SHARE * e->deadline_s, MOST_CLOSING_S));
        e->pass.supervisor.most_silence_s = fmax(LEAST_SILENCE_S, floor(e->deadline_s / 2));
    }
    return planning_for_check(settings, &e->plan, error);
}

static int print_verdict(const Examination *e, const Verdict *verdict) {
    const Judgement *judgement = &verdict->judgement;
    Timestamp age = clock_describe((double)(clock_moment() - verdict->oldest) / SECOND);
    AUTO_FREE char *all_is_well =
        e->reads_only_sensors
            ? text_format("the sensors of %zu device%s show no fault", verdict->devices,
                          text_plural(verdict->devices))
            : text_format("%zu result%s of %zu device%s as expected", judgement->judged,
                          text_plural(judgement->judged), verdict->devices, text_plural(verdict->devices));
    AUTO(Buffer) remark = {0};
    if (e->is_from_cache)
        buffer_format(&remark, "as of %s ago", age.text);
    else if (verdict->busy > 0 && judgement->grade != GRADE_UNKNOWN)
        buffer_format(&remark, "%zu busy, and judged by sensors and the results of up to %s ago",
                      verdict->busy, age.text);
    if (e->judge.expected.remark)
        buffer_format(&remark, "%s%s", remark.size ? "; " : "", e->judge.expected.remark);
    return judgement_print(judgement, all_is_well, remark.data, verdict->devices, stdout);
}

int command_check(const Settings *settings, const Error *misuse) {
    Error error = misuse ? *misuse : (Error){0};
    AUTO_FREE char *folder = misuse ? NULL : state_folder(settings, &error);
    AUTO(Uplink) uplink = {settings, .folder = folder};
    AUTO(Examination) examination = {{settings, folder, COURTESY_HASTY, .is_reported = false},
                                     .uplink = &uplink};
    Verdict verdict = {.oldest = clock_moment()};
    if (folder && read_options(settings, &examination, &error) && uplink_load(&uplink, &error) &&
        examination_make(&examination, &error))
        judge_machine(&examination, &verdict);
    else
        judgement_add(&verdict.judgement, GRADE_UNKNOWN, "%s", error.message);
    Grade grade = verdict.judgement.grade;
    AUTO_FREE char *notice = text_format("%s - %s", GRADE_WORDS[grade], verdict.judgement.reason);
    /* Sound sensors do not clear what a measurement has found. */
    if (grade > GRADE_UNKNOWN || (grade == GRADE_OK && !examination.reads_only_sensors))
        journal_notice(folder, "check", NULL, grade == GRADE_OK ? NULL : notice);
    return print_verdict(&examination, &verdict);
}
