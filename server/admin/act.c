#include "server/admin/act.h"

#include <limits.h>

#include "server/refresh/conclusion.h"
#include "server/refresh/pass.h"

bool act_check(const Call *call, const Field *fields, Error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (call->body, name, value) {
        const Field *field = fields;
        while (field->name && !text_equal(field->name, name))
            field++;
        if (!field->name)
            return fail_invalid(error, "%s: is no field of this request", name);
    }
    return fields_check(call->body, "", fields, error);
}

bool act_check_id(const Call *call, const char *what, Error *error) {
    return text_to_number(call->argument, 1, LLONG_MAX, &(long long){0}) ||
           fail_as(error, ERROR_ABSENT, "there is no such %s; its id is a number", what);
}

const char *act_is(const Call *call, const char *ending) {
    return text_ends_with(call->path, ending) ? "true" : "false";
}

Digits act_number(const Call *call, const char *name) {
    const json_t *number = fields_get(call->body, name);
    return number ? text_of_integer((long long)json_number_value(number)) : (Digits){""};
}

json_t *act_run(const Call *call, const char *query, Parameters parameters, const char *what, Error *error) {
    AUTO(Rows) *rows = store_query(call->store, query, parameters, error);
    if (rows && rows_count(rows) == 0)
        return fail_null(error, ERROR_ABSENT, "there is no %s %s", what,
                         parameters.values[0] ? parameters.values[0] : "like that");
    return rows ? allocated(json_loads(rows_text(rows, 0, 0), 0, NULL)) : NULL;
}

static bool conclude(Transaction *transaction, void *context, Error *error) {
    (void)context;
    return transaction_execute(transaction, "lock_analysis", NO_PARAMETERS, error) &&
           conclusion_draw(transaction, &(Fresh){0}, error);
}

json_t *act_settle(const Call *call, json_t *reply, Error *error) {
    if (!reply ||
        (pass_run(call->store, PASS_FINDINGS, error) && store_transact(call->store, conclude, NULL, error)))
        return reply;
    json_decref(reply);
    error_add_context(error, "it is done, but the findings do not show it yet");
    return NULL;
}

json_t *act_toggle(const Call *call, const char *query, const char *what, const char *ending, Error *error) {
    Parameters parameters = PARAMETERS(call->argument, act_is(call, ending), call->actor->json);
    return act_check_id(call, what, error)
               ? act_settle(call, act_run(call, query, parameters, what, error), error)
               : NULL;
}
