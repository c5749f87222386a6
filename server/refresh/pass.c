#include "server/refresh/pass.h"

#include "common/os/log.h"
#include "server/analysis/hosts.h"
#include "server/analysis/presence.h"
#include "server/analysis/readings.h"
#include "server/findings/grouping.h"
#include "server/refresh/family.h"
#include "server/refresh/records.h"

#define METHODS_VERSION "6" /* raise it with any change that could alter a finding */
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
    AUTO(Rows) *batches = transaction_query(transaction, "take_changed_devices",
                                            PARAMETERS(pass->rewrite ? "true" : "false"), error);
    AUTO(json_t) *wanted = readings_wanted();
    AUTO_FREE char *readings = allocated(json_dumps(wanted, JSON_COMPACT));
    bool ok = batches;
    for (size_t i = 0; ok && i < rows_count(batches); i++) {
        const char *hosts = rows_text(batches, i, 0), *devices = rows_text(batches, i, 1);
        ok = mark_stale(pass, transaction_query(transaction, "forget_histories", PARAMETERS(hosts, devices),
                                                error)) &&
             mark_stale(pass, transaction_query(transaction, "pack_histories",
                                                PARAMETERS(hosts, devices, MOST_RUNS, readings), error));
    }
    return ok;
}

/* Silence sends no news, and yet it can hold a rollout. */
static void mark_newly_silent(const Pass *pass, const StoredFleet *fleet, const Signals *fresh,
                              const EarlierMembers *earlier) {
    AUTO_FREE bool *was_silent = array_of(bool, fleet->count);
    for (const Member *old = earlier->items; old < earlier->items + earlier->count; old++)
        was_silent[old->signal.device - fleet->devices] |=
            *old->previous_id.text && old->signal.kind == KIND_SILENT && !old->signal.until;
    for (const Signal *signal = fresh->items; signal < fresh->items + fresh->count; signal++)
        if (signal->kind == KIND_SILENT && !signal->until && !was_silent[signal->device - fleet->devices])
            mark_family(pass, signal->device->model, signal->device->platform);
}

static bool detect(Transaction *transaction, const Pass *pass, StoredFleet *fleet,
                   const EarlierMembers *earlier, Detected *detected, Error *error) {
    const char *model = NULL, *platform = NULL;
    json_t *platforms = NULL, *unused = NULL;
    if (!pass->now)
        return true;
    presence_check(fleet->devices, fleet->count, pass->now, &detected->of_hosts);
    hosts_check(fleet->devices, fleet->count, &detected->of_hosts);
    mark_newly_silent(pass, fleet, &detected->of_hosts, earlier);
    for (size_t i = 0; !pass->rewrite && i < earlier->count; i++)
        if (*earlier->items[i].previous_id.text)
            list_add(&detected->earlier, earlier->items[i].signal);
    json_object_foreach (pass->stale, model, platforms)
        json_object_foreach (platforms, platform, unused)
            if (!family_analyse(transaction, fleet, model, platform, detected, error))
                return false;
    return true;
}

static bool still_holds(const Pass *pass, const Signal *signal) {
    if (signal_is_of_host(signal))
        return !pass->now;
    return !json_object_get(json_object_get(pass->stale, signal->device->model), signal->device->platform);
}

static bool conclude(Transaction *transaction, const Pass *pass, const Detected *fresh,
                     const EarlierMembers *earlier, Error *error) {
    AUTO_FREE Members members = {0};
    for (size_t i = 0; i < fresh->of_hosts.count; i++)
        list_add(&members, (Member){.signal = fresh->of_hosts.items[i]});
    for (size_t i = 0; i < fresh->of_cohorts.count; i++)
        list_add(&members, (Member){.signal = fresh->of_cohorts.items[i]});
    for (size_t i = 0; i < earlier->count; i++)
        if (*earlier->items[i].previous_id.text && still_holds(pass, &earlier->items[i].signal))
            list_add(&members, earlier->items[i]);
    continuity_match(&members, earlier);
    AUTO_FREE Findings findings = grouping_form(&members);
    continuity_settle(&findings);
    return records_save(transaction, &findings, pass->rewrite, error) &&
           transaction_execute(transaction, "note_alerts", NO_PARAMETERS, error);
}

static bool analyse(Transaction *transaction, const Pass *pass, Error *error) {
    StoredFleet fleet = {0};
    Records records = {0};
    Detected detected = {.names = json_array()};
    bool ok = stored_fleet_load(transaction, &fleet, error) &&
              records_load(transaction, &fleet, &records, error) &&
              detect(transaction, pass, &fleet, &records.earlier, &detected, error) &&
              conclude(transaction, pass, &detected, &records.earlier, error);
    free(detected.earlier.items);
    free(detected.of_hosts.items);
    free(detected.of_cohorts.items);
    json_decref(detected.names);
    records_free(&records);
    stored_fleet_free(&fleet);
    return ok;
}

static bool work(Transaction *transaction, void *context, Error *error) {
    Pass *pass = context;
    AUTO(Rows) *lock = transaction_query(transaction, "begin_analysis",
                                         PARAMETERS(pass->kind == PASS_IF_DUE ? "false" : "true"), error);
    if (!lock || !rows_true(lock, 0, 0))
        return lock;
    AUTO(Rows) *state = transaction_query(transaction, "stamp_analysis", PARAMETERS(METHODS_VERSION), error);
    if (!state)
        return false;
    pass->now = rows_integer(state, 0, 0);
    pass->rewrite = pass->kind == PASS_EVERYTHING || rows_true(state, 0, 1);
    return repack(transaction, pass, error) && analyse(transaction, pass, error);
}

bool pass_run(Store *store, PassKind kind, Error *error) {
    if (kind == PASS_IF_DUE) {
        AUTO(Rows) *due =
            store_query(store, "analysis_is_due", PARAMETERS(METHODS_VERSION, SILENCE_CHECK_S), error);
        if (!due || !rows_true(due, 0, 0))
            return due;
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
