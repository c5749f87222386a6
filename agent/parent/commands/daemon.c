#include <math.h>
#include <stdlib.h>

#include "agent/os/fingerprint.h"
#include "agent/os/lock.h"
#include "agent/os/machine.h"
#include "agent/os/stop.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/daemon/contact.h"
#include "agent/parent/daemon/due_runs.h"
#include "agent/parent/pass/pass.h"
#include "agent/parent/run/planning.h"
#include "agent/parent/state/journal.h"
#include "common/os/log.h"

#define DEFAULT_CHECK_IN_S 120
#define DEFAULT_RETRY_S 300
#define LONGEST_RETRY_S 3600
/* Between looks for a new driver or device. It also bounds how long a jump of the clock goes unnoticed. */
#define LOOK_S 30
/* An upgrade touches many files; the change must have ended before a driver is loaded. */
#define SETTLE_S 10

/* Times are on clock_seconds(). */
typedef struct {
    Uplink uplink;
    Schedule schedule;
    Contact contact;
    const char *root;
    double first_retry_s;
    double runs_due_s; /* INFINITY while no run is due */
    unsigned retries;
    Digest fingerprint;
    bool is_settling;
    double look_due_s;
} Daemon;

static void make_runs_due(Daemon *daemon) {
    daemon->runs_due_s = 0;
    daemon->retries = 0;
}

static void look_for_change(Daemon *daemon) {
    Digest now = fingerprint_take(daemon->root);
    bool has_changed = !text_equal(now.hex, daemon->fingerprint.hex);
    if (daemon->is_settling && !has_changed)
        make_runs_due(daemon);
    daemon->fingerprint = now;
    daemon->is_settling = has_changed;
    daemon->look_due_s = clock_seconds() + fmin(daemon->contact.period_s, has_changed ? SETTLE_S : LOOK_S);
}

static void work(Daemon *daemon) {
    RunsOutcome outcome = due_runs_make(&daemon->uplink, &daemon->schedule, &daemon->contact.requests);
    double pause_s = outcome == RUNS_CUT_SHORT ? fmin(daemon->first_retry_s, LOOK_S)
                                               : fmin(daemon->first_retry_s * exp2(daemon->retries++),
                                                      fmax(daemon->first_retry_s, LONGEST_RETRY_S));
    daemon->runs_due_s =
        outcome == RUNS_DONE ? INFINITY : clock_seconds() + pause_s * schedule_random(0.75, 1);
    contact_hasten(&daemon->contact);
    machine_return_memory(); /* a run's samples take more than the daemon needs for the rest of the day */
}

/* For `status`. */
static void note_next_run(const Daemon *daemon, Moment *noted) {
    Moment next = schedule_next_run_at(&daemon->schedule),
           quiet_until = schedule_quiet_until(&daemon->schedule);
    if (isfinite(daemon->runs_due_s)) {
        Moment due = clock_moment() + (Moment)(fmax(0, daemon->runs_due_s - clock_seconds()) * SECOND);
        due = quiet_until > due ? quiet_until : due;
        next = due < next ? due : next;
    }
    if (llabs(next - *noted) > SECOND)
        journal_set(daemon->uplink.folder, "next_run_at", json_string(clock_format(*noted = next).text));
}

static void live(Daemon *daemon) {
    for (Moment noted = 0; !stop_is_asked();) {
        if (schedule_begin_round(&daemon->schedule))
            make_runs_due(daemon);
        if (clock_seconds() >= daemon->look_due_s)
            look_for_change(daemon);
        if (clock_seconds() >= daemon->contact.due_s && contact_make(&daemon->contact))
            make_runs_due(daemon);
        note_next_run(daemon, &noted);
        bool may_work = !schedule_quiet_until(&daemon->schedule);
        if (may_work && clock_seconds() >= daemon->runs_due_s && !stop_is_asked())
            work(daemon);
        double wake_s =
            fmin(fmin(daemon->look_due_s, daemon->contact.due_s), may_work ? daemon->runs_due_s : INFINITY);
        stop_sleep(fmin(wake_s - clock_seconds(),
                        (double)(daemon->schedule.next_round_at - clock_moment()) / SECOND));
    }
}

/* A slip in the settings must show now, and not at the first run tonight. */
static bool read_settings(const Settings *settings, Daemon *daemon, Error *error) {
    AUTO(Plan) plan = {0};
    Supervisor supervisor = {0};
    daemon->contact = (Contact){&daemon->uplink, &daemon->schedule, .period_s = DEFAULT_CHECK_IN_S};
    daemon->first_retry_s = DEFAULT_RETRY_S;
    bool ok = planning_read(settings, &plan, error) && planning_check_compares(&plan, error) &&
              planning_read_allowed_burn(settings, &daemon->contact.allowed_burn_s, error) &&
              pass_read_options(settings, &supervisor, error) &&
              schedule_load(settings, daemon->uplink.folder, &daemon->schedule, error) &&
              settings_get_span(settings, "check-in", (SpanBounds){"1 s", SCHEDULE_LONGEST_SPAN, NULL},
                                &daemon->contact.period_s, error) &&
              settings_get_span(settings, "retry", (SpanBounds){"1 s", SCHEDULE_LONGEST_SPAN, NULL},
                                &daemon->first_retry_s, error);
    daemon->root = supervisor.root;
    return ok;
}

bool command_daemon(const Settings *settings, Error *error) {
    AUTO_FREE char *folder = state_folder(settings, error);
    Daemon daemon = {.uplink = {settings, .folder = folder}};
    bool ok = folder && read_settings(settings, &daemon, error) &&
              uplink_load_enrolled(&daemon.uplink, error) && lock_for_daemon(folder, error);
    if (ok) {
        stop_listen();
        log_info("Measuring %s every %s.", daemon.uplink.enrolment.host,
                 clock_describe(daemon.schedule.interval_s).text);
        daemon.fingerprint = fingerprint_take(daemon.root);
        live(&daemon);
        uplink_respool(&daemon.uplink);
        size_t lost = daemon.uplink.unspooled.count;
        ok = lost == 0 || fail(error, "%zu run%s could be neither spooled nor sent", lost, text_plural(lost));
    }
    contact_free(&daemon.contact);
    schedule_free(&daemon.schedule);
    uplink_free(&daemon.uplink);
    return ok;
}
