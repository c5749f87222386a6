/* An admin's choices, from the command line. */
#include "server/admin/choices.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/listing.h"
#include "server/commands/print.h"
#include "server/refresh/pass.h"

static bool set_state(const Settings *settings, State state, Error *error) {
    Store *store = database_open(settings, error);
    const char *id = settings->operands.items[0];
    Actor actor = actor_of_command();
    if (!store || !choices_set_state(store, id, state, settings_get(settings, "note"), &actor, error))
        return false;
    print_line("%s is %s.", id, state == STATE_OPEN ? "reopened" : STATE_NAMES[state]);
    return true;
}

bool command_acknowledge(const Settings *settings, Error *error) {
    return set_state(settings, STATE_ACKNOWLEDGED, error);
}

bool command_accept(const Settings *settings, Error *error) {
    return set_state(settings, STATE_ACCEPTED, error);
}

bool command_reopen(const Settings *settings, Error *error) {
    return set_state(settings, STATE_OPEN, error);
}

bool command_exclude(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    bool undo = settings_is_on(settings, "undo");
    Actor actor = actor_of_command();
    if (!store || !choices_exclude_run(store, settings->operands.items[0], !undo, &actor, error))
        return false;
    print_line("Run %s is %s.", settings->operands.items[0], undo ? "included" : "excluded");
    return true;
}

bool command_retire(const Settings *settings, Error *error) {
    if (!settings_get(settings, "host"))
        return fail_invalid(error, "'retire' needs --host");
    Store *store = database_open(settings, error);
    bool undo = settings_is_on(settings, "undo");
    Actor actor = actor_of_command();
    AUTO(json_t) *filter = store ? listing_filter(settings, error) : NULL,
                 *devices = filter ? listing_fetch(store, "list_devices", filter, error) : NULL;
    bool ok = devices && (json_array_size(devices) > 0 ||
                          fail_as(error, ERROR_ABSENT,
                                  "no device matches; the host's page on the dashboard has the uids"));
    for (size_t i = 0; ok && i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        Digits id = text_of_integer(json_integer_value(json_object_get(device, "id")));
        if ((ok = choices_retire_device(store, id.text, !undo, &actor, error)))
            print_line("%s %s (%s) is %s.", text_field(device, "host"), text_field(device, "uid"),
                       text_field(device, "model"), undo ? "restored" : "retired");
    }
    return ok;
}

bool command_analyse(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    return store && pass_run(store, PASS_EVERYTHING, error);
}
