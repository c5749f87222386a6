/* Silences and events, from the command line. */
#include "common/documents/fields.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/import/dates.h"

/* Sets the field of that name from the option, if it is given. */
static bool set_time(json_t *body, const Settings *settings, const char *name, Error *error) {
    const char *given = settings_get(settings, name);
    Moment moment = 0;
    if (given && !dates_read(given, DATES_ANY, &moment, error))
        return fail_invalid(
            error, "--%s must be a date or a time in UTC, such as 2026-12-01 or '2026-12-01 18:00', not '%s'",
            name, given);
    return !given || api_set_text(body, name, clock_format(moment).text, error);
}

static bool read_end(const Settings *settings, json_t *body, Error *error) {
    double span_s = 0;
    if (!settings_get(settings, "until") == !settings_get(settings, "for") ||
        !settings_get(settings, "reason"))
        return fail_invalid(error, "'silence add' needs --reason, and one of --until and --for");
    return settings_get_span(settings, "for", (SpanBounds){"1 min", "1y", NULL}, &span_s, error) &&
           api_set_text(body, "until", clock_format((clock_moment() / SECOND + (Moment)span_s) * SECOND).text,
                        error) &&
           set_time(body, settings, "until", error);
}

bool command_silence_add(const Settings *settings, Error *error) {
    AUTO(json_t) *body = api_body(settings, NAMES("host", "reason"), error),
                 *reply = body && api_set_label(body, settings, error) && read_end(settings, body, error)
                              ? api_act(settings, "silences", body, error)
                              : NULL;
    return reply && api_say(settings, "Silence %lld holds back the alerts of %lld host%s until %s.",
                            fields_integer(reply, "id"), fields_integer(reply, "hosts"),
                            text_plural((size_t)fields_integer(reply, "hosts")), text_field(reply, "until"));
}

bool command_silence_list(const Settings *settings, Error *error) {
    return api_show_table(settings, "silences",
                          NAMES("id", "state", "until", "host", "label", "hosts", "by", "reason"), error);
}

bool command_silence_end(const Settings *settings, Error *error) {
    AUTO(json_t) *reply =
        api_act_on(settings, "silences", settings_is_on(settings, "undo") ? "resume" : "end", NULL, error);
    return reply && api_say(settings, "Silence %lld %s.", fields_integer(reply, "id"),
                            json_is_true(json_object_get(reply, "ended")) ? "has ended" : "holds again");
}

bool command_event_add(const Settings *settings, Error *error) {
    AUTO(json_t) *body = api_body(settings, NAMES("host"), error);
    bool ok = body && api_set_label(body, settings, error) && set_time(body, settings, "time", error) &&
              api_set_text(body, "text", settings->operands.items[0], error);
    AUTO(json_t) *reply = ok ? api_act(settings, "events", body, error) : NULL;
    return reply && api_say(settings, "Event %lld is noted for %lld host%s, at %s.",
                            fields_integer(reply, "id"), fields_integer(reply, "hosts"),
                            text_plural((size_t)fields_integer(reply, "hosts")), text_field(reply, "time"));
}

bool command_event_list(const Settings *settings, Error *error) {
    return api_show_table(settings, "events", NAMES("id", "time", "host", "label", "by", "text"), error);
}

bool command_event_remove(const Settings *settings, Error *error) {
    bool undo = settings_is_on(settings, "undo");
    AUTO(json_t) *reply = api_act_on(settings, "events", undo ? "restore" : "remove", NULL, error);
    return reply &&
           api_say(settings, "Event %lld is %s.", fields_integer(reply, "id"), undo ? "restored" : "removed");
}
