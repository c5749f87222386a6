#include <stdio.h>
#include <string.h>

#include "common/cli/ini_file.h"
#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/documents/sealed.h"
#include "common/os/files.h"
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
#define VALUES_FOR_LONG_ANALYSIS 100000
#define MOST_SHOWN_NAMES 20

typedef struct {
    const Settings *settings;
    json_t *given; /* the options, as the API takes them */
    ImportOptions options;
    Store *store; /* opened by the first file that can be read */
    bool has_no_database;
    size_t stored, added, refused;
} Import;

static void print_new(const json_t *summary, const char *things) {
    AUTO_FREE char *field = text_format("new_%s", things);
    const json_t *names = json_object_get(summary, field);
    size_t count = json_array_size(names);
    print_line("  new %s: %s", things, count ? text_of_integer((long long)count).text : "none");
    for (size_t i = 0; i < min_u64(count, MOST_SHOWN_NAMES); i++)
        print_line("    %s", json_string_value(json_array_get(names, i)));
    if (count > MOST_SHOWN_NAMES)
        print_line("    and %zu more, which --json lists", count - MOST_SHOWN_NAMES);
}

static void print_summary(const Import *import, const char *path, const json_t *summary) {
    size_t runs = (size_t)fields_integer(summary, "runs"),
           devices = (size_t)fields_integer(summary, "devices");
    AUTO(Buffer) line = {0};
    buffer_format(&line,
                  "%s: %lld measurements, %lld of them new, in %zu run%s of %zu device%s, from %.10s to "
                  "%.10s; %zu skipped",
                  path, fields_integer(summary, "measurements"), fields_integer(summary, "new"), runs,
                  text_plural(runs), devices, text_plural(devices), text_field(summary, "from"),
                  text_field(summary, "to"), json_array_size(json_object_get(summary, "skipped")));
    if (fields_integer(summary, "failures"))
        buffer_format(&line, "; %lld failed", fields_integer(summary, "failures"));
    print_line("%s", line.data);
    if (!import->options.is_dry_run)
        return;
    print_line("  read as %s; this was a dry run, so nothing is stored", text_field(summary, "format"));
    for (const char *const *things = NAMES("hosts", "models", "metrics"); *things; things++)
        print_new(summary, *things);
}

static void report(const Import *import, const char *path, const json_t *summary) {
    for (const char *const *list = NAMES("skipped", "warnings"); *list; list++)
        for (size_t i = 0; i < json_array_size(json_object_get(summary, *list)); i++)
            log_warning("%s: %s", path,
                        json_string_value(json_array_get(json_object_get(summary, *list), i)));
    if (settings_is_on(import->settings, "json"))
        print_json(summary);
    else if (text_field(summary, "signed"))
        print_line("%s: %s", path, text_field(summary, "signed"));
    else
        print_summary(import, path, summary);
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
    batch.shown_as = path;
    json_t *summary = file_read_batch(path, &import->options, &batch, error) && open_database(import, error)
                          ? load_batch(import->store, &batch, path, &actor, import->options.is_dry_run, error)
                          : NULL;
    for (size_t i = 0; !summary && i < batch.skipped.count; i++)
        log_warning("%s: %s", path, batch.skipped.items[i]);
    for (size_t i = 0; !summary && i < batch.warnings.count; i++)
        log_warning("%s: %s", path, batch.warnings.items[i]);
    batch_free(&batch);
    return summary;
}

static json_t *describe_signed(const char *path, const char *what) {
    return json_pack("{so so}", "file", text_to_json(path), "signed", text_to_json(what));
}

static json_t *pass_over_carried(Import *import, const char *path, Error *error) {
    (void)import, (void)error;
    return describe_signed(path, "an agent's signed file, which a dry run leaves unread");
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
    AUTO(json_t) *summary = (!sealed_is_file(path)        ? is_remote ? send_results : store_results
                             : import->options.is_dry_run ? pass_over_carried
                             : is_remote                  ? send_carried
                                                          : store_carried)(import, path, error);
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
    if (import->added >= VALUES_FOR_LONG_ANALYSIS)
        log_info("Updating the findings.");
    return (!import->store || import->added < VALUES_FOR_NEW_STATISTICS ||
            store_execute(import->store, "update_statistics", NO_PARAMETERS, error)) &&
           api_catch_up(import->settings, PASS_NEWS, &(bool){false}, error);
}

static bool add_columns(const Settings *settings, json_t *given, Error *error) {
    const char *pair = NULL;
    for (size_t i = 0; (pair = settings_get_nth(settings, "column", i)); i++) {
        size_t length = strcspn(pair, "=");
        json_object_update_missing_new(given, json_pack("{s{}}", "columns"));
        json_t *columns = json_object_get(given, "columns");
        if (!pair[length] || !text_is_utf8(pair) || json_object_getn(columns, pair, length))
            return fail_invalid(error, "--column '%s': give each column once, as OURS=THEIRS in UTF-8", pair);
        json_object_setn_new(columns, pair, length, json_string(pair + length + 1));
    }
    return true;
}

/* A field that is not needed is left out, since an older server would refuse it. */
static json_t *describe_options(const Settings *settings, Error *error) {
    AUTO(json_t) *given = api_body(
        settings, NAMES("host", "time", "model", "device", "encoding", "decimal", "date-order"), error);
    const char *path = settings_get(settings, "manifest");
    AUTO_FREE char *manifest = given && path ? file_read_text(path, INI_MOST_BYTES, error) : NULL;
    if (given && settings_is_on(settings, "dry-run"))
        json_object_set_new(given, "dry_run", json_true());
    bool ok = given && add_columns(settings, given, error) &&
              (!path || (manifest && api_set_text(given, "manifest", manifest, error) &&
                         api_set_text(given, "manifest_file", path, error)));
    return ok ? json_incref(given) : NULL;
}

bool command_import(const Settings *settings, Error *error) {
    AUTO(json_t) *given = describe_options(settings, error);
    Import import = {settings, .given = given};
    const Texts *paths = &settings->operands;
    bool ok = given && options_read(given, &import.options, error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = import_file(&import, paths->items[i], error);
    ok = ok && (!import.stored || import.options.is_dry_run || analyse(&import, error));
    options_free(&import.options);
    return ok && (!import.refused || fail(error, "%zu of %zu files refused; nothing of those was stored",
                                          import.refused, paths->count));
}

bool command_import_list(const Settings *settings, Error *error) {
    return api_show_table(settings, "imports",
                          NAMES("id", "time", "state", "by", "format", "measurements", "devices", "file"),
                          error);
}

bool command_import_undo(const Settings *settings, Error *error) {
    AUTO(json_t) *reply = api_act_on(settings, "imports", "undo", NULL, error);
    return reply &&
           api_say(settings, "Import %lld is undone: the %lld measurements that %s added are gone.",
                   fields_integer(reply, "id"), fields_integer(reply, "measurements"),
                   text_field(reply, "file")) &&
           api_catch_up(settings, PASS_NEWS, &(bool){false}, error);
}
