#include <stdio.h>

#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/documents/sealed.h"
#include "common/os/log.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/commands/remote.h"
#include "server/import/carried.h"
#include "server/import/file.h"
#include "server/import/load.h"

#define VALUES_FOR_NEW_STATISTICS 5000

typedef struct {
    const Settings *settings;
    json_t *given; /* the options, as the API takes them */
    ImportOptions options;
    Store *store; /* opened by the first file that can be read */
    bool has_no_database;
    size_t stored, added, refused;
} Import;

static void report(const Import *import, const char *path, const json_t *summary) {
    const json_t *skipped = json_object_get(summary, "skipped");
    size_t runs = (size_t)fields_integer(summary, "runs"),
           devices = (size_t)fields_integer(summary, "devices");
    for (size_t i = 0; i < json_array_size(skipped); i++)
        log_warning("%s: %s", path, json_string_value(json_array_get(skipped, i)));
    if (settings_is_on(import->settings, "json"))
        print_json(summary);
    else if (text_field(summary, "signed"))
        print_line("%s: %s", path, text_field(summary, "signed"));
    else
        print_line("%s: %lld measurements, %lld of them new, in %zu run%s of %zu device%s, from %.10s to "
                   "%.10s; %zu skipped",
                   path, fields_integer(summary, "measurements"), fields_integer(summary, "new"), runs,
                   text_plural(runs), devices, text_plural(devices), text_field(summary, "from"),
                   text_field(summary, "to"), json_array_size(skipped));
    if (fields_moment(summary, "to", 0) > clock_moment() + DAY)
        log_warning("%s: holds runs from the future, which count as the latest until then", path);
}

static bool open_database(Import *import, Error *error) {
    import->has_no_database = !(import->store = database_open(import->settings, error));
    return import->store;
}

/* Each of these gives what `report` takes, or NULL. */
static json_t *store_results(Import *import, const char *path, Error *error) {
    Batch batch = batch_new();
    const Actor actor = actor_of_command();
    json_t *summary = file_read_batch(path, &import->options, &batch, error) && open_database(import, error)
                          ? load_batch(import->store, &batch, path, &actor, error)
                          : NULL;
    for (size_t i = 0; !summary && i < batch.skipped.count; i++)
        log_warning("%s: %s", path, batch.skipped.items[i]);
    batch_free(&batch);
    return summary;
}

static json_t *describe_signed(const char *path, const char *what) {
    return json_pack("{so so}", "file", text_to_json(path), "signed", text_to_json(what));
}

static json_t *store_carried(Import *import, const char *path, Error *error) {
    AUTO_FREE char *line = open_database(import, error) ? carried_import(import->store, path, error) : NULL;
    return line ? describe_signed(path, line) : NULL;
}

static json_t *send_results(Import *import, const char *path, Error *error) {
    SourceFile source = {0};
    AUTO(json_t) *body = json_copy(import->given);
    json_object_del(body, "encoding");
    bool ok = source_read(path, import->options.encoding, &source, error) &&
              (api_set_text(body, "text", source.text, error) ||
               fail_invalid(error, "is not UTF-8; give --encoding"));
    json_object_update_new(body, json_pack("{so ss}", "file", text_to_json(path), "modified_at",
                                           clock_format(source.modified_at).text));
    buffer_free(&source.content);
    AUTO_FREE char *text = ok ? allocated(json_dumps(body, JSON_COMPACT)) : NULL;
    return ok ? remote_call(import->settings, &(RemoteCall){"imports", .body = text}, error) : NULL;
}

/* As its agent would have sent it. */
static json_t *send_carried(Import *import, const char *path, Error *error) {
    Sealed sealed;
    AUTO(json_t) *document =
        sealed_read(path, &sealed, error) ? document_parse(sealed.body.data, sealed.body.size, error) : NULL;
    bool is_enrolment = text_equal(text_field(document, "kind"), "enroll");
    AUTO(Texts) headers = {0};
    if (document) {
        texts_add(&headers, text_format(HEADER_KEY ": %s", sealed.seal.key));
        texts_add(&headers, text_format(HEADER_SIGNATURE ": %s", sealed.seal.signature));
    }
    AUTO(json_t) *receipt =
        document
            ? remote_call(import->settings,
                          &(RemoteCall){is_enrolment ? "hosts" : "runs", NULL, sealed.body.data, &headers},
                          error)
            : NULL;
    buffer_free(&sealed.body);
    return receipt ? describe_signed(path, is_enrolment ? "its host is enrolled"
                                                        : "a signed run, which the server has")
                   : NULL;
}

/* A file that is refused does not stop the others. */
static bool import_file(Import *import, const char *path, Error *error) {
    bool is_remote = api_is_remote(import->settings);
    AUTO(json_t) *summary = (sealed_is_file(path) ? is_remote ? send_carried : store_carried
                             : is_remote          ? send_results
                                                  : store_results)(import, path, error);
    if (!summary && import->has_no_database)
        return false;
    if (!summary && import->settings->operands.count == 1) {
        error->kind = ERROR_FAILED;
        return fail_within(error, "%s", path);
    }
    if (summary)
        report(import, path, summary);
    else
        log_error("%s: %s", path, error->message);
    import->stored += summary != NULL;
    import->refused += summary == NULL;
    import->added += (size_t)fields_integer(summary, "new");
    return !database_is_interrupted() || fail(error, "interrupted after %s", path);
}

static bool analyse(const Import *import, Error *error) {
    return (!import->store || import->added < VALUES_FOR_NEW_STATISTICS ||
            store_execute(import->store, "update_statistics", NO_PARAMETERS, error)) &&
           api_catch_up(import->settings, PASS_NEWS, &(bool){false}, error);
}

bool command_import(const Settings *settings, Error *error) {
    AUTO(json_t) *given =
        api_body(settings, NAMES("host", "time", "encoding", "decimal", "date-order"), error);
    Import import = {settings, .given = given};
    const Texts *paths = &settings->operands;
    bool ok = given && options_read(given, &import.options, error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = import_file(&import, paths->items[i], error);
    ok = ok && (!import.stored || analyse(&import, error));
    return ok && (!import.refused || fail(error, "%zu of %zu files refused; nothing of those was stored",
                                          import.refused, paths->count));
}
