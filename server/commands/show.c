/* What analysis has found. These commands first analyse what is new, so they need no running server. */
#include <stdio.h>
#include <stdlib.h>

#include "common/cli/cli.h"
#include "common/os/log.h"
#include "server/analysis/decision.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"
#include "server/export/export.h"

enum {
    EXIT_HOLD = 2,
    EXIT_WAIT = 3
};

typedef void Printer(const json_t *items, size_t index);

/* A line for each record, without the control characters that a terminal would act on. */
static void print_records(const char *text) {
    bool is_quoted = false;
    for (const char *start = text; *text; text++) {
        is_quoted ^= *text == '"';
        if (*text != '\n' || is_quoted)
            continue;
        print_line("%.*s", (int)(text - start), start);
        start = text + 1;
    }
}

static bool show_csv(const Settings *settings, const json_t *filter, Error *error) {
    if (api_is_remote(settings)) {
        AUTO(HttpAnswer) answer = {0};
        if (!remote_send(settings, &(RemoteCall){"findings.csv", .filter = filter}, &answer, error))
            return false;
        print_records(answer.body.size ? answer.body.data : "");
        return true;
    }
    Export *export = export_open(database_open(settings, error), SHEETS_OF_FINDINGS, filter);
    AUTO(Buffer) page = {0};
    bool ok = true;
    for (; (ok = export_next(export, &page, error)) && page.size > 0; page.size = 0)
        print_records(page.data);
    export_close(export);
    return ok;
}

/* Adds the items to `shown`, unless that is NULL. */
static bool show_items(const Settings *settings, const json_t *filter, const char *path, Printer *print,
                       json_t *shown, Error *error) {
    AUTO(json_t) *items = api_list(settings, path, filter, error);
    bool as_json = settings_is_on(settings, "json");
    bool ok = items && (json_array_size(items) > 0 || !text_field(filter, "id") ||
                        fail_as(error, ERROR_ABSENT, "there is no finding %s", text_field(filter, "id")));
    if (ok && as_json)
        print_json_list(items);
    else if (ok && json_array_size(items) == 0)
        puts("There are none.");
    for (size_t i = 0; !as_json && i < json_array_size(items); i++)
        print(items, i);
    json_array_extend(shown, items);
    return ok;
}

/* Sets `has_gap` if a whole model is not analysed. */
static bool warn_of_troubles(const Settings *settings, bool *has_gap, Error *error) {
    AUTO(json_t) *troubles = api_list(settings, "analysis-troubles", NULL, error);
    for (size_t i = 0; i < json_array_size(troubles); i++) {
        *has_gap |= text_equal(text_field(json_array_get(troubles, i), "code"), "model_set_aside");
        log_warning("%s", text_field(json_array_get(troubles, i), "message"));
    }
    return troubles;
}

/* What a gate needs to know of it. */
typedef struct {
    json_t *items;
    bool has_gap;
} Shown;

static bool show(const Settings *settings, const char *path, Printer *print, Shown *shown, Error *error) {
    bool as_csv = settings_is_on(settings, "csv");
    AUTO(json_t) *filter = api_filter(settings, error);
    if (filter && settings->operands.count > 0)
        json_object_set_new(filter, "id", text_to_json(settings->operands.items[0]));
    if (filter && settings_get(settings, "gate"))
        json_object_set_new(filter, "version_to", text_to_json(settings_get(settings, "gate")));
    return filter &&
           (!as_csv || !settings_is_on(settings, "json") ||
            fail_invalid(error, "give either --json or --csv")) &&
           api_catch_up(settings, text_equal(path, "findings") ? PASS_FINDINGS : PASS_NEWS, &shown->has_gap,
                        error) &&
           warn_of_troubles(settings, &shown->has_gap, error) &&
           (as_csv ? show_csv(settings, filter, error)
                   : show_items(settings, filter, path, print, shown->items, error));
}

static void as_finding(const json_t *items, size_t index) {
    print_finding(json_array_get(items, index));
}

static void as_whole_finding(const json_t *items, size_t index) {
    print_finding_in_full(json_array_get(items, index));
}

static void as_rollout(const json_t *items, size_t index) {
    print_rollout(json_array_get(items, index));
}

static void as_variance(const json_t *items, size_t index) {
    print_variance(json_array_get(items, index), index ? json_array_get(items, index - 1) : NULL);
}

bool command_findings(const Settings *settings, Error *error) {
    return show(settings, "findings", settings->operands.count ? as_whole_finding : as_finding, &(Shown){0},
                error);
}

/* The worst decision. With none, nothing is known to be good. */
static int pass_gate(const Shown *shown, const char *version) {
    const json_t *rollouts = shown->items;
    int worst = json_array_size(rollouts) && !shown->has_gap ? DECISION_GO : DECISION_WAIT;
    for (size_t i = 0; i < json_array_size(rollouts); i++) {
        int decision = text_index(text_field(json_array_get(rollouts, i), "decision"), DECISION_NAMES);
        worst = decision > worst ? decision : worst;
    }
    if (json_array_size(rollouts) == 0)
        log_info("%s: wait. No device has been measured before and after a move to exactly that version.",
                 version);
    else
        log_info("%s: %s. That covers the models above, and no other.", version, DECISION_NAMES[worst]);
    return worst == DECISION_HOLD ? EXIT_HOLD : worst == DECISION_WAIT ? EXIT_WAIT : EXIT_SUCCESS;
}

static int show_rollouts(const Settings *settings, const char *path, const Error *misuse) {
    if (misuse)
        return cli_finish(misuse);
    Error error;
    const char *gate = settings_get(settings, "gate");
    AUTO(json_t) *items = json_array();
    Shown shown = {items, false};
    bool ok =
        (!gate || !(settings_get(settings, "metric") || settings_get(settings, "driver")) ||
         fail_invalid(
             &error,
             "--gate decides on every metric and every old version; leave --metric and --driver out")) &&
        show(settings, path, as_rollout, &shown, &error);
    int code = cli_finish(ok ? NULL : &error);
    if (code == EXIT_SUCCESS && gate)
        code = pass_gate(&shown, gate);
    return code;
}

int command_drivers(const Settings *settings, const Error *misuse) {
    return show_rollouts(settings, "drivers", misuse);
}

int command_rollouts(const Settings *settings, const Error *misuse) {
    return show_rollouts(settings, "rollouts", misuse);
}

bool command_variance(const Settings *settings, Error *error) {
    return show(settings, "variance", as_variance, &(Shown){0}, error);
}
