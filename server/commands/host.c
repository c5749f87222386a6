/* Hosts and their cards, from the command line. */
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"
#include "server/views/views.h"

/* `body` gets the host of the first operand, and may be NULL after a failure. */
static json_t *act_on_host(const Settings *settings, const char *path, json_t *body, Error *error) {
    return body && api_set_text(body, "host", settings->operands.items[0], error)
               ? api_act(settings, path, body, error)
               : NULL;
}

bool command_host_list(const Settings *settings, Error *error) {
    return api_show_table(settings, "hosts",
                          NAMES("host", "state", "token", "devices", "last_run_at", "labels"), error);
}

bool command_host_revoke(const Settings *settings, Error *error) {
    AUTO(json_t) *body = json_object(), *reply = act_on_host(settings, "hosts/revoke", body, error);
    return reply && api_say(settings,
                            "The key of %s is revoked. 'retire' takes its devices off the pages; 'release' "
                            "lets it enrol anew.",
                            text_field(body, "host"));
}

bool command_release(const Settings *settings, Error *error) {
    if (!settings_get(settings, "host"))
        return fail_invalid(error, "'release' needs --host");
    bool undo = settings_is_on(settings, "undo");
    AUTO(json_t) *body = api_body(settings, NAMES("host"), error);
    json_object_set_new(body, "undo", json_boolean(undo));
    AUTO(json_t) *reply = body ? api_act(settings, "hosts/release", body, error) : NULL;
    return reply && api_say(settings,
                            undo ? "%s stays with its key."
                                 : "For a day, one new key may enrol as %s and take over its history.",
                            text_field(body, "host"));
}

bool command_host_rename(const Settings *settings, Error *error) {
    if (!settings_get(settings, "to"))
        return fail_invalid(error, "'host rename' needs --to, the new name");
    AUTO(json_t) *body = api_body(settings, NAMES("to"), error),
                 *reply = act_on_host(settings, "hosts/rename", body, error);
    return reply && api_say(settings, "%s is now called %s. Its agent needs no change.",
                            text_field(body, "host"), text_field(body, "to"));
}

bool command_host_merge(const Settings *settings, Error *error) {
    bool undo = settings_is_on(settings, "undo");
    if (undo == !!settings_get(settings, "into"))
        return fail_invalid(error, "'host merge' needs either --into, the host that stays, or --undo");
    AUTO(json_t) *body = api_body(settings, NAMES("into"), error),
                 *reply = act_on_host(settings, undo ? "hosts/unmerge" : "hosts/merge", body, error);
    size_t runs = (size_t)fields_integer(reply, "runs");
    if (text_field(reply, "revoked_key"))
        log_info("A host has one key, so the older of the two is revoked: %s",
                 text_field(reply, "revoked_key"));
    return reply && api_say(settings,
                            undo ? "%s is a host again, with %zu run%s that %s had."
                                 : "%s and its %zu run%s are now part of %s. --undo takes that back.",
                            text_field(reply, "host"), runs, text_plural(runs), text_field(reply, "into"));
}

static bool read_labels(const Settings *settings, json_t *labels, Error *error) {
    for (size_t i = 1; i < settings->operands.count; i++) {
        const char *label = settings->operands.items[i];
        size_t length = strcspn(label, "=");
        if (!label[length] || !text_is_utf8(label) || strchr(label + length + 1, '=') ||
            json_object_getn(labels, label, length))
            return fail_invalid(
                error, "'%s': give each label once, as KEY=VALUE in UTF-8, or as KEY= to remove it", label);
        json_object_setn_new(labels, label, length,
                             label[length + 1] ? json_string(label + length + 1) : json_null());
    }
    return settings->operands.count > 1 ||
           fail_invalid(error,
                        "'host label' needs KEY=VALUE after the host's name, or KEY= to remove a label");
}

bool command_host_label(const Settings *settings, Error *error) {
    AUTO(json_t) *body = json_pack("{s{}}", "labels"),
                 *reply = read_labels(settings, json_object_get(body, "labels"), error)
                              ? act_on_host(settings, "hosts/label", body, error)
                              : NULL;
    AUTO(json_t) *items = json_pack("[O*]", reply);
    if (reply && !settings_is_on(settings, "json"))
        print_list(false, items, NAMES("host", "labels"));
    return reply;
}

static json_t *fetch_moves(const Settings *settings, const json_t *filter, Error *error) {
    if (api_is_remote(settings))
        return remote_call(settings, &(RemoteCall){"moves", .filter = filter}, error);
    Store *store = database_open(settings, error);
    return store ? view_moves(store, filter, error) : NULL;
}

bool command_moves(const Settings *settings, Error *error) {
    if (!settings_get(settings, "host"))
        return fail_invalid(error, "'moves' needs --host");
    AUTO(json_t) *filter = api_filter(settings, error),
                 *moves = filter && api_catch_up(settings, PASS_FINDINGS, &(bool){false}, error)
                              ? fetch_moves(settings, filter, error)
                              : NULL;
    if (moves)
        print_list(settings_is_on(settings, "json"), json_object_get(moves, "items"),
                   NAMES("card", "verdict", "message"));
    return moves;
}
