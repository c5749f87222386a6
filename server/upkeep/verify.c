#include "server/upkeep/verify.h"

#include <stdlib.h>

#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/intake/intake.h"

/* The columns of load_originals. */
enum {
    HOST_ID,
    RUN,
    HOST,
    KEY,
    SIGNATURE,
    BODY,
    PROBLEM
};

typedef struct {
    Verification *verification;
    char *last_host, *last_run;
    bool is_done;
} Progress;

static void report(Verification *verification, const char *run, const char *host, const char *problem) {
    verification->problems++;
    verification->report(run, host, problem);
}

/* Takes over `rows`. */
static bool report_rows(Verification *verification, Rows *rows) {
    if (!rows)
        return false;
    for (size_t row = 0; row < rows_count(rows); row++)
        report(verification, rows_text(rows, row, 0), rows_text(rows, row, 1), rows_text(rows, row, 2));
    rows_free(rows);
    return true;
}

static char *stored_fields(const json_t *run) {
    AUTO(json_t) *fields = intake_run_fields(run);
    json_t *results = json_array(), *result = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(run, "results"), index, result)
        json_array_append_new(results,
                              fields_pick(result, NAMES(INTAKE_RESULT_TEXTS, INTAKE_RESULT_NUMBERS)));
    json_object_set_new(fields, "results", results);
    return allocated(json_dumps(fields, JSON_COMPACT));
}

/* What is wrong with the bytes, or else NULL, and then they are added to `sound` for compare_originals. */
static const char *check_original(const Rows *rows, size_t row, Buffer *sound) {
    const char *body = rows_text(rows, row, BODY);
    size_t size = rows_size(rows, row, BODY);
    Error error;
    if (!signing_verify(rows_text(rows, row, KEY), rows_text(rows, row, SIGNATURE), body, size, &(Seal){0},
                        &error))
        return "its signature does not fit its bytes";
    if (rows_size(rows, row, PROBLEM) > 0)
        return rows_text(rows, row, PROBLEM);
    AUTO(json_t) *run = document_parse(body, size, &error);
    bool is_run = run && document_check_run(run, &error);
    AUTO_FREE char *fields = is_run ? stored_fields(run) : NULL;
    if (is_run)
        buffer_format(sound, "%s[%lld,\"%s\",%s]", sound->size > 1 ? "," : "",
                      (long long)rows_binary_integer(rows, row, HOST_ID), rows_text(rows, row, RUN), fields);
    return is_run ? NULL : "its bytes are not a run";
}

static bool check_page(Transaction *transaction, void *context, Error *error) {
    Progress *progress = context;
    AUTO(Rows) *rows =
        transaction_execute(transaction, "begin_verification", NO_PARAMETERS, error)
            ? transaction_query_binary(transaction, "load_originals",
                                       PARAMETERS(progress->last_host, progress->last_run), error)
            : NULL;
    if (!rows)
        return false;
    size_t count = rows_count(rows);
    AUTO(Buffer) sound = {0};
    buffer_append_text(&sound, "[");
    for (size_t row = 0; row < count; row++) {
        const char *problem = check_original(rows, row, &sound);
        if (problem)
            report(progress->verification, rows_text(rows, row, RUN), rows_text(rows, row, HOST), problem);
    }
    buffer_append_text(&sound, "]");
    progress->verification->checked += count;
    progress->is_done = count == 0;
    if (count > 0) {
        free(progress->last_host);
        progress->last_host = text_format("%lld", (long long)rows_binary_integer(rows, count - 1, HOST_ID));
        text_replace(&progress->last_run, rows_text(rows, count - 1, RUN));
    }
    return report_rows(progress->verification,
                       transaction_query(transaction, "compare_originals", PARAMETERS(sound.data), error));
}

static bool check_rest(Store *store, Verification *verification, Error *error) {
    if (!report_rows(verification, store_query(store, "find_strays", NO_PARAMETERS, error)))
        return false;
    AUTO(Rows) *counts = store_query(store, "count_unverifiable", NO_PARAMETERS, error);
    if (!counts)
        return false;
    verification->imported = (size_t)rows_integer(counts, 0, 0);
    verification->dropped = (size_t)rows_integer(counts, 0, 1);
    return true;
}

bool verify_all(Store *store, Verification *verification, Error *error) {
    /* A run's id may be all zeros, so the start lies before the first host. */
    Progress progress = {verification, text_copy("0"), text_copy("00000000-0000-0000-0000-000000000000"),
                         false};
    bool ok = true;
    while (ok && !progress.is_done) {
        log_progress("checked %zu runs", verification->checked);
        ok = (!verification->is_interrupted() || fail(error, "interrupted")) &&
             store_transact(store, check_page, &progress, error);
    }
    log_progress_clear();
    free(progress.last_host);
    free(progress.last_run);
    return ok && check_rest(store, verification, error);
}
