/* An admin's choices, from the command line. */
#include "common/documents/fields.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"

/* `done` is NULL to say the state that the finding has now. */
static bool choose(const Settings *settings, const char *verb, const char *done, Error *error) {
    AUTO(json_t) *body = api_body(settings, NAMES("note"), error),
                 *finding = body ? api_act_on(settings, "findings", verb, body, error) : NULL;
    return finding && api_say(settings, "%s is %s.", settings->operands.items[0],
                              done ? done : text_field(finding, "state"));
}

bool command_acknowledge(const Settings *settings, Error *error) {
    return choose(settings, "acknowledge", "acknowledged", error);
}

bool command_accept(const Settings *settings, Error *error) {
    return choose(settings, "accept", "accepted", error);
}

bool command_reopen(const Settings *settings, Error *error) {
    return choose(settings, "reopen", "reopened", error);
}

bool command_undo(const Settings *settings, Error *error) {
    return choose(settings, "undo", NULL, error);
}

bool command_exclude(const Settings *settings, Error *error) {
    bool undo = settings_is_on(settings, "undo");
    AUTO(json_t) *reply = api_act_on(settings, "runs", undo ? "include" : "exclude", NULL, error);
    return reply &&
           api_say(settings, "Run %s is %s.", settings->operands.items[0], undo ? "included" : "excluded");
}

bool command_retire(const Settings *settings, Error *error) {
    if (!settings_get(settings, "host"))
        return fail_invalid(error, "'retire' needs --host");
    bool undo = settings_is_on(settings, "undo");
    AUTO(json_t) *filter = api_filter(settings, error),
                 *devices = filter ? api_list(settings, "devices", filter, error) : NULL;
    if (devices && !text_equal(text_field(filter, "host"), settings_get(settings, "host")))
        return fail_invalid(error, "'retire' needs the host's present name");
    bool ok = devices && (json_array_size(devices) > 0 ||
                          fail_as(error, ERROR_ABSENT,
                                  "no device matches; the host's page on the dashboard has the uids"));
    for (size_t i = 0; ok && i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        AUTO_FREE char *path =
            text_format("devices/%lld/%s", fields_integer(device, "id"), undo ? "restore" : "retire");
        AUTO(json_t) *reply = api_act(settings, path, NULL, error);
        ok = reply &&
             api_say(settings, "%s %s (%s) is %s.", text_field(device, "host"), text_field(device, "uid"),
                     text_field(device, "model"), undo ? "restored" : "retired");
    }
    return ok;
}

bool command_analyse(const Settings *settings, Error *error) {
    AUTO(json_t) *reply = api_act(settings, "analysis", NULL, error);
    return reply && api_catch_up(settings, PASS_NEWS, &(bool){false}, error);
}
