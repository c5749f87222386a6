#include "server/refresh/review.h"

#include "common/os/log.h"
#include "server/analysis/hosts.h"
#include "server/analysis/presence.h"
#include "server/refresh/conclusion.h"
#include "server/refresh/family.h"
#include "server/refresh/news.h"
#include "server/refresh/records.h"

typedef struct {
    ReviewOrder order;
    const char *only; /* one model, or NULL */

    Rows *due; /* holds the families' models */
    LIST_OF(Family) families;
    Digits turn;
    Moment now; /* 0 if there was nothing to do */
    Snapshot snapshot;

    /* What it covers when it writes. */
    json_t *sizes;        /* by model */
    json_t *judged_since; /* devices whose stored signals are newer */
    bool covers_hosts;
} Review;

static void review_free(Review *review) {
    for (size_t i = 0; i < review->families.count; i++)
        family_free(&review->families.items[i]);
    free(review->families.items);
    rows_free(review->due);
    stored_fleet_free(&review->snapshot.fleet);
    free(review->snapshot.cohorts.items);
    free(review->snapshot.of_hosts.items);
    free(review->snapshot.earlier.items);
    json_decref(review->sizes);
    json_decref(review->judged_since);
}
#define auto_Review review_free

/* All small models that are due, or else one large one. */
static bool claim_models(Transaction *transaction, Review *review, Error *error) {
    review->due = transaction_query(transaction, "list_due_models",
                                    PARAMETERS(review->order.turn, review->only), error);
    for (size_t row = 0;
         row < rows_count(review->due) && (review->families.count == 0 || !rows_true(review->due, row, 2));
         row++) {
        const char *model = rows_text(review->due, row, 0);
        AUTO(Rows) *claim = transaction_query(transaction, "claim_model", PARAMETERS(model), error);
        if (!claim)
            return false;
        if (rows_true(claim, 0, 0))
            list_add(&review->families, (Family){model, .is_afresh = rows_true(review->due, row, 1)});
    }
    return review->due;
}

static bool read_fleet(Transaction *transaction, void *context, Error *error) {
    Review *review = context;
    Snapshot *snapshot = &review->snapshot;
    StoredFleet *fleet = &snapshot->fleet;
    if (!transaction_execute(transaction, "begin_review", NO_PARAMETERS, error))
        return false;
    AUTO(Rows) *state = transaction_query(transaction, "read_analysis_state", NO_PARAMETERS, error);
    if (!state || !transaction_execute(transaction, "tune_analysis", NO_PARAMETERS, error) ||
        !claim_models(transaction, review, error))
        return false;
    if (review->families.count == 0 && !review->order.in_any_case)
        return true;
    review->turn = text_of_integer(rows_integer(state, 0, 1));
    review->now = rows_integer(state, 0, 2);
    if (!stored_fleet_load(transaction, (Scope){0}, true, fleet, error) ||
        !records_load_lasting(transaction, fleet, NULL, &snapshot->earlier, error))
        return false;
    snapshot->cohorts = cohorts_form(fleet->devices, fleet->count);
    presence_check(fleet->devices, fleet->count, review->now, &snapshot->of_hosts);
    hosts_check(fleet->devices, fleet->count, &snapshot->of_hosts);
    for (size_t i = 0; i < review->families.count; i++)
        if (!family_analyse(transaction, snapshot, &review->families.items[i], error))
            return false;
    return true;
}

/* Leaves out the models that another server has reviewed meanwhile, with later news. */
static bool store_families(Transaction *transaction, Review *review, Error *error) {
    review->sizes = json_object();
    for (size_t i = 0; i < review->families.count; i++)
        json_object_set_new(review->sizes, review->families.items[i].model,
                            json_integer((json_int_t)review->families.items[i].size));
    AUTO_FREE char *models = allocated(json_dumps(review->sizes, JSON_COMPACT));
    AUTO(Rows) *overtaken =
        transaction_execute(transaction, "lock_models", PARAMETERS(models), error)
            ? transaction_query(transaction, "list_overtaken_models", PARAMETERS(review->turn.text), error)
            : NULL;
    for (size_t row = 0; row < rows_count(overtaken); row++)
        json_object_del(review->sizes, rows_text(overtaken, row, 0));
    for (size_t i = 0; overtaken && i < review->families.count; i++)
        if (json_object_get(review->sizes, review->families.items[i].model) &&
            !family_store(transaction, &review->families.items[i], error))
            return false;
    return overtaken;
}

/* Silence sends no news, and yet it can hold a rollout. So it becomes news for the models that are not in
 * this review. */
static bool note_new_silence(Transaction *transaction, const Review *review, Error *error) {
    const Snapshot *snapshot = &review->snapshot;
    const Device *devices = snapshot->fleet.devices;
    AUTO_FREE bool *was_silent = array_of(bool, snapshot->fleet.count);
    AUTO(json_t) *notes = json_array();
    for (size_t i = 0; i < snapshot->earlier.count; i++)
        was_silent[snapshot->earlier.items[i].device - devices] |=
            snapshot->earlier.items[i].kind == KIND_SILENT;
    for (size_t i = 0; i < snapshot->of_hosts.count; i++) {
        const Signal *signal = &snapshot->of_hosts.items[i];
        if (signal->kind == KIND_SILENT && !signal->until && !was_silent[signal->device - devices] &&
            !json_object_get(review->sizes, signal->device->model))
            news_note(notes, signal->device->id, signal->device->model, false, true);
    }
    AUTO_FREE char *text = allocated(json_dumps(notes, JSON_COMPACT));
    return json_array_size(notes) == 0 ||
           transaction_execute(transaction, "note_turn", PARAMETERS(text), error);
}

static bool covers(const Signal *signal, const void *context) {
    const Review *review = context;
    if (signal_is_of_host(signal))
        return review->covers_hosts;
    return json_object_get(review->sizes, signal->device->model) &&
           !json_object_get(review->judged_since, text_of_integer(signal->device->id).text);
}

static void add_all(Signals *all, const Signals *more) {
    for (size_t i = 0; i < more->count; i++)
        list_add(all, more->items[i]);
}

static bool write_results(Transaction *transaction, void *context, Error *error) {
    Review *review = context;
    if (!transaction_execute(transaction, "tune_analysis", NO_PARAMETERS, error) ||
        !store_families(transaction, review, error) ||
        !transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error))
        return false;
    AUTO_FREE char *sizes = allocated(json_dumps(review->sizes, JSON_COMPACT));
    AUTO(Rows) *end =
        transaction_query(transaction, "end_review",
                          PARAMETERS(sizes, review->turn.text, clock_format(review->now).text), error);
    if (!end)
        return false;
    review->covers_hosts = rows_true(end, 0, 0);
    review->judged_since = json_loads(rows_text(end, 0, 1), 0, NULL);
    AUTO_FREE Signals signals = {0};
    add_all(&signals, &review->snapshot.of_hosts);
    for (size_t i = 0; i < review->families.count; i++)
        add_all(&signals, &review->families.items[i].signals);
    return note_new_silence(transaction, review, error) &&
           conclusion_draw(transaction, &(Fresh){signals, covers, review}, error);
}

static bool attempt(Store *store, Review *review, Error *error) {
    double start_s = clock_seconds();
    bool ok = store_transact(store, read_fleet, review, error) &&
              (!review->now || store_transact(store, write_results, review, error));
    if (ok && review->now)
        log_debug("reviewed %zu models in %.2f s", review->families.count, clock_seconds() - start_s);
    return ok;
}

static bool review_alone(Store *store, const char *model, Error *error) {
    AUTO(Review) review = {.only = model};
    bool ok = attempt(store, &review, error);
    if (ok || error->kind == ERROR_UNAVAILABLE)
        return ok;
    log_error("the analysis of %s has failed, and is set aside: %s", model, error->message);
    AUTO_FREE char *reason = text_clean(error->message);
    return store_execute(store, "set_model_aside", PARAMETERS(model, reason), error);
}

bool review_run(Store *store, ReviewOrder order, bool *has_taken, Error *error) {
    AUTO(Review) review = {.order = order};
    bool ok = attempt(store, &review, error);
    *has_taken = review.families.count > 0;
    if (ok || !*has_taken || error->kind == ERROR_UNAVAILABLE)
        return ok;
    for (size_t i = 0; i < review.families.count; i++)
        if (!review_alone(store, review.families.items[i].model, error))
            return false;
    return true;
}
