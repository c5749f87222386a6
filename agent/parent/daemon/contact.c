#include "agent/parent/daemon/contact.h"

#include <math.h>
#include <stdlib.h>

#include "agent/os/stop.h"
#include "agent/parent/check/expectations.h"
#include "agent/parent/state/journal.h"
#include "agent/parent/upload/check_in.h"
#include "agent/parent/upload/uploader.h"
#include "common/os/log.h"

#define SOON_S 15 /* analysis takes seconds */
#define FOLLOW_UPS 2
#define LONGEST_BACK_OFF_S 1800
#define PERIOD_JITTER 0.1
#define RETRY_AFTER_JITTER 0.25

double contact_back_off_s(double first_s, unsigned failures, double retry_after_s) {
    double pause_s = fmin(first_s * exp2(failures - 1.0), LONGEST_BACK_OFF_S) * schedule_random(0.5, 1);
    return fmax(pause_s, retry_after_s * schedule_random(1, 1 + RETRY_AFTER_JITTER));
}

static double soon_s(const Contact *contact) {
    return fmin(contact->period_s, SOON_S);
}

static void complain(Contact *contact, const char *problem) {
    if (stop_is_asked())
        return;
    if (!contact->last_problem)
        log_warning("%s", problem);
    if (!text_equal(problem, contact->last_problem))
        journal_keep_error(contact->uplink->folder, problem);
    text_replace(&contact->last_problem, problem);
}

/* False if the server is away. */
static bool upload(Contact *contact, Error *error) {
    Uplink *uplink = contact->uplink;
    if (clock_seconds() < contact->upload_due_s)
        return true;
    bool is_stuck = !uploader_flush(uplink, error) && error->kind == ERROR_UNAVAILABLE;
    if (is_stuck && uplink->is_away)
        return false;
    contact->upload_failures = is_stuck ? contact->upload_failures + 1 : 0;
    journal_notice(uplink->folder, "spool", "held", is_stuck ? error->message : NULL);
    if (is_stuck) {
        journal_error(uplink->folder, error->message);
        contact->upload_due_s =
            clock_seconds() +
            contact_back_off_s(soon_s(contact), contact->upload_failures, uplink->retry_after_s);
    }
    return true;
}

static json_t *report_in(const Contact *contact, Error *error) {
    const Schedule *schedule = contact->schedule;
    Moment quiet_until = schedule_quiet_until(schedule);
    AUTO(json_t) *extras = json_pack(
        "{s{sI sI ss ss*} sO}", "daemon", "check_in_s", (json_int_t)ceil(contact->period_s), "allowed_burn_s",
        (json_int_t)contact->allowed_burn_s, "next_run_at", clock_format(schedule_next_run_at(schedule)).text,
        "quiet_until", quiet_until ? clock_format(quiet_until).text : NULL, "done", schedule->done);
    /* After the last follow-up they take in the new runs. `check` needs them when the server is away. */
    if (contact->follow_ups == 1)
        expectations_ask(contact->uplink->folder, extras);
    json_t *reply = check_in(contact->uplink, extras, error);
    expectations_keep(contact->uplink->folder, reply);
    return reply;
}

bool contact_make(Contact *contact) {
    Uplink *uplink = contact->uplink;
    Error error;
    uplink->retry_after_s = 0;
    /* Afresh, since the key may have been rotated, or the host enrolled elsewhere. */
    bool is_loaded = uplink_load_enrolled(uplink, &error);
    uplink_respool(uplink);
    contact->due_s = clock_seconds() + contact->period_s;
    if (is_loaded && !uplink->endpoint.server)
        return false;
    json_t *reply = is_loaded && upload(contact, &error) ? report_in(contact, &error) : NULL;
    if (!reply) {
        complain(contact, error.message);
        contact->due_s =
            clock_seconds() + contact_back_off_s(soon_s(contact), ++contact->failures, uplink->retry_after_s);
        return false;
    }
    if (contact->last_problem)
        log_info("%s answers again.", uplink->endpoint.server);
    text_replace(&contact->last_problem, NULL);
    contact->failures = 0;
    contact->follow_ups -= contact->follow_ups > 0;
    contact->due_s =
        clock_seconds() + (contact->follow_ups
                               ? soon_s(contact)
                               : contact->period_s * schedule_random(1 - PERIOD_JITTER, 1 + PERIOD_JITTER));
    schedule_forget_closed(contact->schedule);
    bool has_new = requests_update(&contact->requests, json_object_get(reply, "requests"));
    json_decref(reply);
    return has_new;
}

void contact_hasten(Contact *contact) {
    contact->follow_ups = 1 + FOLLOW_UPS;
    if (contact->failures == 0)
        contact->due_s = 0;
}

void contact_free(Contact *contact) {
    requests_free(&contact->requests);
    free(contact->last_problem);
}
