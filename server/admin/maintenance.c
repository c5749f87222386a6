#include "server/admin/maintenance.h"

#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/os/clock.h"

#define MOST_TEXT_BYTES 200
#define LONGEST_SILENCE_DAYS 366 /* a slip in the year must not hide a host for good */

#define HOST_OR_LABEL                                                                                        \
    {"host", FIELD_TEXT, .limit = ACT_MOST_NAME_BYTES}, {                                                    \
        "label", FIELD_OBJECT, .required = false                                                             \
    }

static bool check_whom(const Call *call, bool may_be_all, Error *error) {
    json_t *label = fields_get(call->body, "label");
    int given = !!fields_get(call->body, "host") + !!label;
    return (given == 1 || (given == 0 && may_be_all) ||
            fail_invalid(error, "give either a host or a label")) &&
           (!label || json_object_size(label) > 0 || fail_invalid(error, "label: must not be empty")) &&
           document_check_labels(label, true, error);
}

/* `time` is in UTC, since PostgreSQL reads fewer zones than RFC 3339 allows; NULL for now. */
static json_t *add(const Call *call, const char *query, const char *time, const char *text, Error *error) {
    AUTO_FREE char *label = json_dumps(fields_get(call->body, "label"), 0);
    return act_run(call, query,
                   PARAMETERS(text_field(call->body, "host"), label, time, text, call->actor->json), "host",
                   error);
}

json_t *maintenance_add_silence(const Call *call, Error *error) {
    static const Field BODY[] = {HOST_OR_LABEL,
                                 {"until", FIELD_TIME, .required = true},
                                 {"reason", FIELD_NAME, .required = true, .limit = MOST_TEXT_BYTES},
                                 {0}};
    if (!act_check(call, BODY, error) || !check_whom(call, false, error))
        return NULL;
    Moment until = fields_moment(call->body, "until", 0), now = clock_moment();
    if (until <= now || until > now + LONGEST_SILENCE_DAYS * DAY)
        return fail_null(error, ERROR_INVALID, "until: must lie within the next %d days, and %s does not",
                         LONGEST_SILENCE_DAYS, clock_format(until).text);
    return add(call, "add_silence", clock_format(until).text, text_field(call->body, "reason"), error);
}

json_t *maintenance_add_event(const Call *call, Error *error) {
    static const Field BODY[] = {HOST_OR_LABEL,
                                 {"time", FIELD_TIME, .required = false},
                                 {"text", FIELD_NAME, .required = true, .limit = MOST_TEXT_BYTES},
                                 {0}};
    if (!act_check(call, BODY, error) || !check_whom(call, true, error))
        return NULL;
    Moment moment = fields_moment(call->body, "time", 0);
    const Timestamp time = clock_format(moment);
    if (moment > clock_moment() + DAY)
        return fail_null(error, ERROR_INVALID,
                         "time: an event is something that has happened, and %s is still to come", time.text);
    return act_settle(call,
                      add(call, "add_event", fields_get(call->body, "time") ? time.text : NULL,
                          text_field(call->body, "text"), error),
                      error);
}

json_t *maintenance_end_silence(const Call *call, Error *error) {
    return act_toggle(call, "end_silence", "silence", "/end", error);
}

json_t *maintenance_remove_event(const Call *call, Error *error) {
    return act_toggle(call, "remove_event", "event", "/remove", error);
}
