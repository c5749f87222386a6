/* An admin's choices, from the command line. */
#include <stdio.h>

#include "server/admin/choices.h"
#include "server/analyser/pass.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/listing.h"
#include "server/commands/print.h"

static bool set_state(Store *store, const Settings *settings, State state, Error *error) {
    const char *id = settings->operands.items[0];
    Actor actor = actor_of_command();
    if (!choices_set_state(store, id, state, settings_get(settings, "note"), &actor, error))
        return false;
    print_line("%s is %s.", id, state == STATE_OPEN ? "reopened" : STATE_NAMES[state]);
    return true;
}

static bool acknowledge(Store *store, const Settings *settings, Error *error) {
    return set_state(store, settings, STATE_ACKNOWLEDGED, error);
}

static bool accept_normal(Store *store, const Settings *settings, Error *error) {
    return set_state(store, settings, STATE_ACCEPTED, error);
}

static bool reopen(Store *store, const Settings *settings, Error *error) {
    return set_state(store, settings, STATE_OPEN, error);
}

static bool exclude(Store *store, const Settings *settings, Error *error) {
    bool undo = settings_is_on(settings, "undo");
    Actor actor = actor_of_command();
    if (!choices_exclude_run(store, settings->operands.items[0], !undo, &actor, error))
        return false;
    print_line("Run %s is %s.", settings->operands.items[0], undo ? "included" : "excluded");
    return true;
}

static bool retire(Store *store, const Settings *settings, Error *error) {
    bool undo = settings_is_on(settings, "undo");
    Actor actor = actor_of_command();
    json_t *filter = listing_filter(settings, error),
           *devices = filter ? listing_fetch(store, "list_devices", filter, error) : NULL;
    bool ok = devices && (json_array_size(devices) > 0 ||
                          fail_as(error, ERROR_ABSENT,
                                  "no device matches; the host's page on the dashboard has the uids"));
    for (size_t i = 0; ok && i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        char id[24];
        snprintf(id, sizeof id, "%lld", json_integer_value(json_object_get(device, "id")));
        if ((ok = choices_retire_device(store, id, !undo, &actor, error)))
            print_line("%s %s (%s) is %s.", text_field(device, "host"), text_field(device, "uid"),
                       text_field(device, "model"), undo ? "restored" : "retired");
    }
    json_decref(devices);
    json_decref(filter);
    return ok;
}

static bool analyse(Store *store, const Settings *settings, Error *error) {
    (void)settings;
    return pass_run(store, PASS_EVERYTHING, error);
}

bool command_acknowledge(const Settings *settings, Error *error) {
    return database_use(settings, acknowledge, error);
}

bool command_accept(const Settings *settings, Error *error) {
    return database_use(settings, accept_normal, error);
}

bool command_reopen(const Settings *settings, Error *error) {
    return database_use(settings, reopen, error);
}

bool command_exclude(const Settings *settings, Error *error) {
    return database_use(settings, exclude, error);
}

bool command_retire(const Settings *settings, Error *error) {
    return (settings_get(settings, "host") || fail_invalid(error, "'retire' needs --host")) &&
           database_use(settings, retire, error);
}

bool command_analyse(const Settings *settings, Error *error) {
    return database_use(settings, analyse, error);
}
