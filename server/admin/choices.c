#include "server/admin/choices.h"

#include <limits.h>
#include <string.h>

#include "common/uuid.h"
#include "server/refresh/conclusion.h"
#include "server/refresh/pass.h"

typedef struct {
    const char *finding, *state, *note, *actor;
} Request;

static bool check_choosable(Transaction *transaction, const char *finding, Error *error) {
    AUTO(Rows) *rows = transaction_query(transaction, "finding_state", PARAMETERS(finding), error);
    return rows &&
           (rows_count(rows) > 0 || fail_as(error, ERROR_ABSENT, "there is no finding %s", finding)) &&
           (!text_equal(rows_text(rows, 0, 0), STATE_NAMES[STATE_RESOLVED]) ||
            fail_as(error, ERROR_CONFLICT, "finding %s is already resolved", finding));
}

static bool choose(Transaction *transaction, void *context, Error *error) {
    const Request *request = context;
    return transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error) &&
           check_choosable(transaction, request->finding, error) &&
           transaction_execute(transaction, "choose",
                               PARAMETERS(request->finding, request->state, request->note, request->actor),
                               error) &&
           conclusion_draw(transaction, &(Fresh){0}, error);
}

bool choices_set_state(Store *store, const char *finding, State state, const char *note, const Actor *actor,
                       Error *error) {
    if (!text_is_utf8(finding))
        return fail_as(error, ERROR_ABSENT, "there is no finding %s", finding);
    if (note && (!text_is_utf8(note) || strlen(note) > CHOICES_MOST_NOTE_BYTES))
        return fail_invalid(error, "note: must be UTF-8, and at most %d bytes", CHOICES_MOST_NOTE_BYTES);
    return store_transact(store, choose, &(Request){finding, STATE_NAMES[state], note, actor->json}, error);
}

static bool set_flag(Store *store, const char *query, const char *what, const char *id, bool is_valid,
                     bool on, const Actor *actor, Error *error) {
    AUTO(Rows) *rows =
        is_valid ? store_query(store, query, PARAMETERS(id, on ? "true" : "false", actor->json), error)
                 : NULL;
    return (rows || !is_valid) &&
           (rows_count(rows) > 0 || fail_as(error, ERROR_ABSENT, "there is no %s %s", what, id)) &&
           pass_run(store, PASS_FINDINGS, error);
}

bool choices_exclude_run(Store *store, const char *run, bool excluded, const Actor *actor, Error *error) {
    return set_flag(store, "exclude_run", "run", run, uuid_is_valid(run), excluded, actor, error);
}

bool choices_retire_device(Store *store, const char *device_id, bool retired, const Actor *actor,
                           Error *error) {
    long long number = 0;
    return set_flag(store, "retire_device", "device", device_id,
                    text_to_number(device_id, 1, LLONG_MAX, &number), retired, actor, error);
}
