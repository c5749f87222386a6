#include "server/analyser/pass.h"

#include "common/os/log.h"
#include "server/analyser/family.h"
#include "server/analyser/records.h"
#include "server/analysis/hosts.h"
#include "server/analysis/presence.h"
#include "server/analysis/readings.h"
#include "server/findings/grouping.h"

#define METHODS_VERSION "4" /* raise it with any change that could alter a finding */
#define MOST_RUNS "1000"    /* of a device; the newest */
#define SILENCE_CHECK_S "300"

typedef struct {
    PassKind kind;
    Moment now;    /* 0 to leave the signals of hosts as they are stored */
    bool rewrite;  /* see records_save */
    json_t *stale; /* the models and platforms with news: {model: {platform: null}} */
} Pass;

static void mark_family(const Pass *pass, const char *model, const char *platform) {
    if (!json_object_get(pass->stale, model))
        json_object_set_new(pass->stale, model, json_object());
    json_object_set_new(json_object_get(pass->stale, model), platform, json_null());
}

/* Takes over `rows`. */
static bool mark_stale(Pass *pass, Rows *rows) {
    if (!rows)
        return false;
    for (size_t row = 0; row < rows_count(rows); row++)
        mark_family(pass, rows_text(rows, row, 0), rows_text(rows, row, 1));
    rows_free(rows);
    return true;
}

static bool repack(Transaction *transaction, Pass *pass, Error *error) {
    Rows *batches = transaction_query(transaction, "take_changed_devices",
                                      PARAMETERS(pass->rewrite ? "true" : "false"), error);
    json_t *wanted = readings_wanted();
    char *readings = allocated(json_dumps(wanted, JSON_COMPACT));
    bool ok = batches;
    for (size_t i = 0; ok && i < rows_count(batches); i++) {
        const char *hosts = rows_text(batches, i, 0), *devices = rows_text(batches, i, 1);
        ok = mark_stale(pass, transaction_query(transaction, "forget_histories", PARAMETERS(hosts, devices),
                                                error)) &&
             mark_stale(pass, transaction_query(transaction, "pack_histories",
                                                PARAMETERS(hosts, devices, MOST_RUNS, readings), error));
    }
    free(readings);
    json_decref(wanted);
    rows_free(batches);
    return ok;
}

/* Silence sends no news, and yet it can hold a rollout. */
static void mark_newly_silent(const Pass *pass, const Roster *roster, const Signals *fresh,
                              const Precedents *precedents) {
    bool *was_silent = array_of(bool, roster->count);
    for (const Member *old = precedents->items; old < precedents->items + precedents->count; old++)
        was_silent[old->signal.device - roster->devices] |=
            *old->heritage.text && old->signal.kind == KIND_SILENT && !old->signal.until;
    for (const Signal *signal = fresh->items; signal < fresh->items + fresh->count; signal++)
        if (signal->kind == KIND_SILENT && !signal->until && !was_silent[signal->device - roster->devices])
            mark_family(pass, signal->device->model, signal->device->platform);
    free(was_silent);
}

static bool detect(Transaction *transaction, const Pass *pass, Roster *roster, const Precedents *precedents,
                   Detected *detected, Error *error) {
    const char *model = NULL, *platform = NULL;
    json_t *platforms = NULL, *unused = NULL;
    if (!pass->now)
        return true;
    presence_check(roster->devices, roster->count, pass->now, &detected->of_hosts);
    hosts_check(roster->devices, roster->count, &detected->of_hosts);
    mark_newly_silent(pass, roster, &detected->of_hosts, precedents);
    for (size_t i = 0; !pass->rewrite && i < precedents->count; i++)
        if (*precedents->items[i].heritage.text)
            list_add(&detected->earlier, precedents->items[i].signal);
    json_object_foreach (pass->stale, model, platforms)
        json_object_foreach (platforms, platform, unused)
            if (!family_analyse(transaction, roster, model, platform, detected, error))
                return false;
    return true;
}

static bool still_holds(const Pass *pass, const Signal *signal) {
    if (signal_is_of_host(signal))
        return !pass->now;
    return !json_object_get(json_object_get(pass->stale, signal->device->model), signal->device->platform);
}

static bool conclude(Transaction *transaction, const Pass *pass, const Detected *fresh,
                     const Precedents *precedents, Error *error) {
    Members members = {0};
    for (size_t i = 0; i < fresh->of_hosts.count; i++)
        list_add(&members, (Member){.signal = fresh->of_hosts.items[i]});
    for (size_t i = 0; i < fresh->of_cohorts.count; i++)
        list_add(&members, (Member){.signal = fresh->of_cohorts.items[i]});
    for (size_t i = 0; i < precedents->count; i++)
        if (*precedents->items[i].heritage.text && still_holds(pass, &precedents->items[i].signal))
            list_add(&members, precedents->items[i]);
    continuity_match(&members, precedents);
    Findings findings = grouping_form(&members);
    continuity_settle(&findings);
    bool ok = records_save(transaction, &findings, pass->rewrite, error) &&
              transaction_execute(transaction, "note_alerts", (Parameters){0}, error);
    free(findings.items);
    free(members.items);
    return ok;
}

static bool analyse(Transaction *transaction, const Pass *pass, Error *error) {
    Roster roster = {0};
    Records records = {0};
    Detected detected = {.names = json_array()};
    bool ok = roster_load(transaction, &roster, error) &&
              records_load(transaction, &roster, &records, error) &&
              detect(transaction, pass, &roster, &records.precedents, &detected, error) &&
              conclude(transaction, pass, &detected, &records.precedents, error);
    free(detected.earlier.items);
    free(detected.of_hosts.items);
    free(detected.of_cohorts.items);
    json_decref(detected.names);
    records_free(&records);
    roster_free(&roster);
    return ok;
}

static bool work(Transaction *transaction, void *context, Error *error) {
    Pass *pass = context;
    Rows *lock = transaction_query(transaction, "begin_analysis",
                                   PARAMETERS(pass->kind == PASS_IF_DUE ? "false" : "true"), error);
    bool ok = lock, is_held = lock && rows_true(lock, 0, 0);
    rows_free(lock);
    if (!is_held)
        return ok;
    Rows *state = transaction_query(transaction, "stamp_analysis", PARAMETERS(METHODS_VERSION), error);
    if (!state)
        return false;
    pass->now = rows_integer(state, 0, 0);
    pass->rewrite = pass->kind == PASS_EVERYTHING || rows_true(state, 0, 1);
    rows_free(state);
    return repack(transaction, pass, error) && analyse(transaction, pass, error);
}

bool pass_run(Store *store, PassKind kind, Error *error) {
    if (kind == PASS_IF_DUE) {
        Rows *due =
            store_query(store, "analysis_is_due", PARAMETERS(METHODS_VERSION, SILENCE_CHECK_S), error);
        bool ok = due, is_due = due && rows_true(due, 0, 0);
        rows_free(due);
        if (!is_due)
            return ok;
    }
    Pass pass = {.kind = kind, .stale = json_object()};
    double start_s = clock_seconds();
    bool ok = store_transact(store, work, &pass, error) || fail_within(error, "analysis");
    if (ok && pass.now)
        log_debug("analysed %zu models in %.2f s", json_object_size(pass.stale), clock_seconds() - start_s);
    json_decref(pass.stale);
    return ok;
}

bool pass_regroup(Transaction *transaction, Error *error) {
    return analyse(transaction, &(Pass){0}, error);
}
