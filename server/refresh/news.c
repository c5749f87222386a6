#include "server/refresh/news.h"

#include "common/os/log.h"
#include "server/analysis/cohorts.h"
#include "server/analysis/readings.h"
#include "server/refresh/by_norms.h"
#include "server/refresh/conclusion.h"

/* A new run is first held against so many before it. The whole history is read only if that shows something,
 * or something is known of the device, so a healthy run costs the same however long the history is. A drift
 * that is too slow for them to show waits for the review. */
#define RUNS_TO_SCREEN "64"

/* The columns of pack_news. */
enum {
    HOST,
    DEVICE,
    MODELS,
    IS_APPENDED,
    IS_WANTED
};

typedef struct {
    bool with_bulk;
    const char *only; /* one host, or NULL */
    Rows *hosts;      /* that it has claimed */
} Batch;

/* Sets of ids are JSON objects. */
static void add_id(json_t *set, int64_t id) {
    json_object_set_new(set, text_of_integer(id).text, json_null());
}

static bool has_id(const json_t *set, int64_t id) {
    return json_object_get(set, text_of_integer(id).text);
}

static void add_lasting(const Signals *signals, json_t *hosts) {
    for (const Signal *signal = signals->items; signal < signals->items + signals->count; signal++)
        if (!signal->until && !signal_is_of_host(signal))
            add_id(hosts, signal->device->host_id);
}

/* Fills `doubted` with the hosts that must be judged on their whole history. */
static bool screen(Transaction *transaction, const Rows *packed, json_t *doubted, Error *error) {
    AUTO(Buffer) hosts = {0}, devices = {0};
    AUTO(Judged) judged = {0};
    for (size_t row = 0; row < rows_count(packed); row++) {
        if (rows_true(packed, row, IS_WANTED) && !rows_true(packed, row, IS_APPENDED)) {
            add_id(doubted, rows_integer(packed, row, HOST));
        } else if (rows_true(packed, row, IS_WANTED)) {
            ids_add(&hosts, rows_integer(packed, row, HOST));
            ids_add(&devices, rows_integer(packed, row, DEVICE));
        }
    }
    if (hosts.size > 0 &&
        !by_norms_judge(transaction, (PanelScope){NULL, {hosts.data, devices.data}, RUNS_TO_SCREEN}, &judged,
                        error))
        return false;
    add_lasting(&judged.earlier, doubted);
    add_lasting(&judged.signals, doubted);
    return true;
}

static Buffer list_ids(json_t *set) {
    Buffer ids = {0};
    const char *id = NULL;
    json_t *unused = NULL;
    json_object_foreach (set, id, unused)
        ids_add(&ids, strtoll(id, NULL, 10));
    return ids;
}

/* A host that is a large fleet by itself would hold up the others. It is taken out, and waits for the review.
 */
static bool judge(Transaction *transaction, json_t *doubted, Judged *judged, Error *error) {
    if (json_object_size(doubted) == 0)
        return true;
    AUTO(Buffer) all = list_ids(doubted);
    AUTO(Rows) *large = transaction_query(transaction, "list_large_hosts", PARAMETERS(all.data), error);
    for (size_t row = 0; row < rows_count(large); row++)
        json_object_del(doubted, rows_text(large, row, 0));
    AUTO(Buffer) hosts = list_ids(doubted);
    return large &&
           (hosts.size == 0 ||
            by_norms_judge(transaction, (PanelScope){.scope = {.hosts = hosts.data}}, judged, error));
}

static bool is_fault(const Signal *signal) {
    return !signal->until && signal->is_confirmed && signal->kind != KIND_PATTERN &&
           signal->kind != KIND_IMPROVEMENT;
}

static bool has_new_fault(const Judged *judged, int64_t device_id) {
    int gained = 0;
    for (size_t i = 0; i < judged->signals.count; i++)
        gained += judged->signals.items[i].device->id == device_id && is_fault(&judged->signals.items[i]);
    for (size_t i = 0; i < judged->earlier.count; i++)
        gained -= judged->earlier.items[i].device->id == device_id && is_fault(&judged->earlier.items[i]) &&
                  !signal_is_of_host(&judged->earlier.items[i]);
    return gained > 0;
}

void news_note(json_t *notes, int64_t device_id, const char *model, bool is_judged, bool has_fault) {
    json_array_append_new(notes, json_pack("[Isbb]", (json_int_t)device_id, model, is_judged, has_fault));
}

static char *describe_turn(const Rows *packed, const json_t *doubted, const Judged *judged) {
    AUTO(json_t) *notes = json_array();
    for (size_t row = 0; row < rows_count(packed); row++) {
        AUTO(json_t) *models = json_loads(rows_text(packed, row, MODELS), 0, NULL);
        int64_t device_id = rows_integer(packed, row, DEVICE);
        bool is_judged = has_id(doubted, rows_integer(packed, row, HOST));
        for (size_t i = 0; i < json_array_size(models); i++)
            news_note(notes, device_id, json_string_value(json_array_get(models, i)), is_judged,
                      is_judged && has_new_fault(judged, device_id));
    }
    return allocated(json_dumps(notes, JSON_COMPACT));
}

static bool is_of_doubted(const Signal *signal, const void *doubted) {
    return !signal_is_of_host(signal) && has_id(doubted, signal->device->host_id);
}

static Rows *pack(Transaction *transaction, const Rows *claimed, Error *error) {
    AUTO(json_t) *wanted = readings_wanted();
    AUTO_FREE char *readings = allocated(json_dumps(wanted, JSON_COMPACT)),
                   *tolerance = text_format("%g", MEMORY_TOLERANCE);
    AUTO(Buffer) hosts = {0};
    for (size_t row = 0; row < rows_count(claimed); row++)
        ids_add(&hosts, rows_integer(claimed, row, 0));
    return transaction_query(transaction, "pack_news", PARAMETERS(hosts.data, readings, tolerance), error);
}

static bool take_batch(Transaction *transaction, void *context, Error *error) {
    Batch *batch = context;
    if (transaction_execute(transaction, "tune_analysis", NO_PARAMETERS, error))
        batch->hosts = transaction_query(transaction, "claim_hosts",
                                         PARAMETERS(batch->with_bulk ? "true" : "false", batch->only), error);
    if (rows_count(batch->hosts) == 0)
        return batch->hosts;
    AUTO(Rows) *packed = pack(transaction, batch->hosts, error);
    AUTO(json_t) *doubted = json_object();
    AUTO(Judged) judged = {0};
    if (!packed || !screen(transaction, packed, doubted, error) ||
        !judge(transaction, doubted, &judged, error))
        return false;
    AUTO_FREE char *turn = describe_turn(packed, doubted, &judged);
    return transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error) &&
           transaction_execute(transaction, "note_turn", PARAMETERS(turn), error) &&
           (json_object_size(doubted) == 0 ||
            conclusion_draw(transaction, &(Fresh){judged.signals, is_of_doubted, doubted}, error));
}

static bool take_alone(Store *store, const char *host, Error *error) {
    Batch batch = {.only = host};
    bool ok = store_transact(store, take_batch, &batch, error);
    rows_free(batch.hosts);
    if (ok || error->kind == ERROR_UNAVAILABLE)
        return ok;
    log_error("the analysis of the host with the id %s has failed, and is set aside: %s", host,
              error->message);
    AUTO_FREE char *reason = text_clean(error->message);
    return store_execute(store, "set_host_aside", PARAMETERS(host, reason), error);
}

bool news_take(Store *store, bool with_bulk, bool *has_taken, Error *error) {
    Batch batch = {.with_bulk = with_bulk};
    bool ok = store_transact(store, take_batch, &batch, error);
    AUTO(Rows) *hosts = batch.hosts;
    *has_taken = rows_count(hosts) > 0;
    if (ok || !*has_taken || error->kind == ERROR_UNAVAILABLE)
        return ok;
    for (size_t row = 0; row < rows_count(hosts); row++)
        if (!take_alone(store, rows_text(hosts, row, 0), error))
            return false;
    return true;
}
