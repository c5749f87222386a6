#include "agent/parent/upload/check_in.h"

#include <math.h>
#include <stdlib.h>

#include "agent/parent/state/journal.h"
#include "agent/parent/upload/spool.h"
#include "agent/parent/upload/uploader.h"
#include "common/documents/document.h"
#include "common/os/clock.h"
#include "common/os/log.h"

/* The first may only fetch a challenge, and another command of this host may use one up. */
#define MOST_TRIES 4
/* Well above the time that a request may take. */
#define MOST_CLOCK_ERROR_S 120
/* Of the last contact, as the journal has it: an idle daemon should not write at every check-in. */
#define CONTACT_PRECISION (HOUR / 6)

/* True if the notice is new, and so not yet in the document that was sent. */
static bool judge_clock(const Uplink *uplink, const json_t *reply, const json_t *sent_notices) {
    Moment server_time = 0;
    if (!text_field(reply, "time") || !clock_read(text_field(reply, "time"), &server_time))
        return false;
    double ahead_s = (double)(clock_moment() - server_time) / SECOND;
    bool is_wrong = fabs(ahead_s) > MOST_CLOCK_ERROR_S, was_wrong = false;
    AUTO_FREE char *message =
        text_format("this machine's clock is %s %s the server's, so its runs are misdated",
                    clock_describe(fabs(ahead_s)).text, ahead_s > 0 ? "ahead of" : "behind");
    for (size_t i = 0; i < json_array_size(sent_notices); i++)
        was_wrong |= text_equal(text_field(json_array_get(sent_notices, i), "kind"), "clock");
    if (is_wrong && !was_wrong)
        log_warning("%s", message);
    journal_notice(uplink->folder, "clock", NULL, is_wrong ? message : NULL);
    return is_wrong != was_wrong;
}

static void note_contact(const char *folder) {
    AUTO(json_t) *journal = journal_read(folder);
    const char *last = text_field(journal, "last_contact_at");
    Moment then = 0;
    if (!last || !clock_read(last, &then) || llabs(clock_moment() - then) > CONTACT_PRECISION)
        journal_set(folder, "last_contact_at", json_string(clock_now().text));
}

/* Sets `again` if another try would do better. */
static json_t *try_once(Uplink *uplink, json_t *extras, bool *again, Error *error) {
    AUTO(json_t) *document =
        json_pack("{ss si ss* ss sI so}", "kind", "check-in", "format", DOCUMENT_FORMAT, "challenge",
                  uplink->challenge, "agent", CLFLEET_VERSION, "spooled",
                  (json_int_t)spool_count(uplink->folder).waiting + (json_int_t)uplink->unspooled.count,
                  "notices", journal_notices(uplink->folder));
    json_object_update(document, extras);
    Answer answer;
    bool ok = client_send(&(Post){&uplink->endpoint, .route = "/api/v1/check-ins"}, &uplink->keys, document,
                          &answer, error);
    bool is_stale = text_equal(client_error_code(&answer), "stale_challenge");
    if (ok || is_stale)
        text_replace(&uplink->challenge, text_field(answer.body, "challenge"));
    uplink->retry_after_s = answer.retry_after_s;
    *again = is_stale || (ok && judge_clock(uplink, answer.body, json_object_get(document, "notices")));
    if (ok)
        return answer.body;
    json_decref(answer.body);
    return NULL;
}

json_t *check_in(Uplink *uplink, json_t *extras, Error *error) {
    json_t *reply = NULL;
    bool again = true;
    for (int tries = 0; again && tries < MOST_TRIES; tries++) {
        json_decref(reply);
        reply = try_once(uplink, extras, &again, error);
    }
    if (reply)
        note_contact(uplink->folder);
    return reply;
}

bool check_in_after_flush(Uplink *uplink, Error *error) {
    bool ok = uploader_flush(uplink, error);
    Error problem;
    AUTO(json_t) *reply = uplink->is_away ? NULL : check_in(uplink, NULL, &problem);
    if (!reply && !uplink->is_away && ok) {
        error_add_context(&problem, "cannot check in");
        journal_error(uplink->folder, problem.message);
    }
    return ok;
}
