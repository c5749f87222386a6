#include "server/admin/choices.h"

#include "common/uuid.h"
#include "server/findings/finding.h"
#include "server/refresh/conclusion.h"
#include "server/refresh/pass.h"

/* The columns of finding_state. */
enum {
    STATE,
    LATEST_CHOICE
};

static bool undo(Transaction *transaction, const Call *call, const Rows *found, Error *error) {
    const json_t *meant = fields_get(call->body, "choice");
    if (!*rows_text(found, 0, LATEST_CHOICE))
        return fail_as(error, ERROR_CONFLICT, "finding %s has no choice to undo", call->argument);
    if (meant && json_number_value(meant) != rows_number(found, 0, LATEST_CHOICE))
        return fail_as(error, ERROR_CONFLICT, "that is no longer the latest choice about finding %s",
                       call->argument);
    return transaction_execute(
        transaction, "undo_choice",
        PARAMETERS(call->argument, rows_text(found, 0, LATEST_CHOICE), call->actor->json), error);
}

static bool record(Transaction *transaction, const Call *call, Error *error) {
    State state = text_ends_with(call->path, "/acknowledge") ? STATE_ACKNOWLEDGED
                  : text_ends_with(call->path, "/accept")    ? STATE_ACCEPTED
                                                             : STATE_OPEN;
    return transaction_execute(
        transaction, "choose",
        PARAMETERS(call->argument, STATE_NAMES[state], text_field(call->body, "note"), call->actor->json),
        error);
}

static bool choose(Transaction *transaction, void *context, Error *error) {
    const Call *call = context;
    AUTO(Rows) *found =
        transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error)
            ? transaction_query(transaction, "finding_state", PARAMETERS(call->argument), error)
            : NULL;
    return found &&
           (rows_count(found) > 0 ||
            fail_as(error, ERROR_ABSENT, "there is no finding %s", call->argument)) &&
           (!text_equal(rows_text(found, 0, STATE), STATE_NAMES[STATE_RESOLVED]) ||
            fail_as(error, ERROR_CONFLICT, "finding %s is already resolved", call->argument)) &&
           (text_ends_with(call->path, "/undo") ? undo(transaction, call, found, error)
                                                : record(transaction, call, error)) &&
           conclusion_draw(transaction, &(Fresh){0}, error);
}

json_t *choices_choose(const Call *call, Error *error) {
    static const Field BODY[] = {{"note", FIELD_TEXT, .limit = ACT_MOST_NOTE_BYTES},
                                 {"choice", FIELD_WHOLE, .least = 1, .limit = INT32_MAX},
                                 {0}};
    if (!text_is_utf8(call->argument))
        return fail_null(error, ERROR_ABSENT, "there is no finding %s", call->argument);
    if (!fields_check(call->body, "", BODY, error) ||
        !store_transact(call->store, choose, (void *)call, error))
        return NULL;
    AUTO(json_t) *only = json_pack("{ss}", "id", call->argument);
    AUTO_FREE char *filter = allocated(json_dumps(only, 0));
    AUTO(Rows) *rows = store_query(call->store, "list_findings", PARAMETERS(filter, "0", "1"), error);
    if (rows && rows_count(rows) == 0)
        return fail_null(error, ERROR_ABSENT, "finding %s has become part of another", call->argument);
    return rows ? allocated(json_loads(rows_text(rows, 0, 1), 0, NULL)) : NULL;
}

json_t *choices_exclude_run(const Call *call, Error *error) {
    if (!uuid_is_valid(call->argument))
        return fail_null(error, ERROR_ABSENT, "there is no run %s", call->argument);
    Parameters parameters = PARAMETERS(call->argument, act_is(call, "/exclude"), call->actor->json);
    return act_settle(call, act_run(call, "exclude_run", parameters, "run", error), error);
}

json_t *choices_retire_device(const Call *call, Error *error) {
    return act_toggle(call, "retire_device", "device", "/retire", error);
}

json_t *choices_analyse(const Call *call, Error *error) {
    return pass_start_afresh(call->store, error) &&
                   store_execute(call->store, "audit", PARAMETERS(call->actor->json, "analyse", "{}"), error)
               ? json_pack("{sb}", "started", true)
               : NULL;
}
