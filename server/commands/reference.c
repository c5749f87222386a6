/* Pins, lists and removes a model's reference. */
#include <stdlib.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/admin/actor.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/listing.h"
#include "server/commands/print.h"
#include "server/import/figures.h"
#include "server/import/numbers.h"
#include "server/refresh/pass.h"

#define LEAST_TOLERANCE_PERCENT 0.5
#define MOST_TOLERANCE_PERCENT 90

/* The columns of survey_reference. */
enum {
    DEVICES,
    PICKED,
    UNITS,
    MODELS
};

/* Each is NULL where it is not given. The texts that are not const are owned. */
typedef struct {
    const char *model, *host;
    char *label, *file, *tolerance;
    json_t *figures;
} Reference;

static bool read_tolerance(const char *given, Reference *reference, Error *error) {
    if (!given)
        return true;
    AUTO_FREE char *number = text_format("%.*s", (int)strcspn(given, "%"), given);
    double percent = 0;
    bool ok = strlen(given) <= strlen(number) + 1 && numbers_read(text_trim(number), 0, &percent, error) &&
              percent >= LEAST_TOLERANCE_PERCENT && percent <= MOST_TOLERANCE_PERCENT;
    reference->tolerance = text_format("%g", percent / 100);
    return ok || fail_invalid(error, "--tolerance is a percentage from %g to %d, such as 5; not '%s'",
                              LEAST_TOLERANCE_PERCENT, MOST_TOLERANCE_PERCENT, given);
}

static bool read_reference(const Settings *settings, Reference *reference, Error *error) {
    AUTO(json_t) *filter = listing_filter(settings, error);
    if (!filter)
        return false;
    const char *file = settings_get(settings, "file");
    *reference =
        (Reference){settings_get(settings, "model"), settings_get(settings, "host"),
                    json_dumps(json_object_get(filter, "label"), 0), .file = file ? text_clean(file) : NULL};
    if (!reference->model || !!reference->host + !!reference->label + !!file != 1)
        return fail_invalid(error, "'reference set' needs --model, and one of --host, --label and --file");
    ImportOptions options = {.encoding = settings_get(settings, "encoding")};
    return read_tolerance(settings_get(settings, "tolerance"), reference, error) &&
           numbers_read_option(settings_get(settings, "decimal"), &options.decimal_mark, error) &&
           (!file || (reference->figures = figures_read(file, reference->model, &options, error)));
}

/* A value in another unit would judge nothing, and all would seem well. `units` has those of each metric. */
static bool check_figures(const Reference *reference, const json_t *units, Error *error) {
    size_t known = 0;
    for (size_t i = 0; i < json_array_size(reference->figures); i++) {
        const json_t *figure = json_array_get(reference->figures, i),
                     *own = json_object_get(units, text_field(figure, "metric"));
        bool fits = false;
        for (size_t j = 0; j < json_array_size(own); j++)
            fits |= json_equal(json_array_get(own, j), json_object_get(figure, "unit"));
        if (own && !fits)
            return fail(error, "%s: %s is in %s, but %s is measured in %s", reference->file,
                        text_field(figure, "metric"), text_field(figure, "unit"), reference->model,
                        json_string_value(json_array_get(own, 0)));
        if (!own)
            log_warning("%s has no result for %s yet, so that value judges nothing", reference->model,
                        text_field(figure, "metric"));
        known += fits;
    }
    return known > 0 ||
           fail(error, "%s: none of its metrics has been measured on %s", reference->file, reference->model);
}

/* A file may be pinned before the first device arrives. */
static bool check_against_fleet(Store *store, const Reference *reference, Error *error) {
    AUTO(Rows) *rows = store_query(store, "survey_reference",
                                   PARAMETERS(reference->model, reference->host, reference->label), error);
    if (!rows)
        return false;
    AUTO(json_t) *units = json_loads(rows_text(rows, 0, UNITS), 0, NULL);
    bool ok = true;
    if (rows_integer(rows, 0, DEVICES) == 0 && reference->figures)
        log_warning("no device has the model '%s' yet, so it judges nothing for now; the models are: %s",
                    reference->model, rows_text(rows, 0, MODELS));
    else if (rows_integer(rows, 0, DEVICES) == 0)
        ok = fail_as(error, ERROR_ABSENT, "no device has the model '%s'; the models are: %s",
                     reference->model, rows_text(rows, 0, MODELS));
    else if (reference->figures)
        ok = check_figures(reference, units, error);
    else if (rows_integer(rows, 0, PICKED) == 0)
        ok = fail_as(error, ERROR_ABSENT, "no host with that %s has a device of the model '%s'",
                     reference->host ? "name" : "label", reference->model);
    return ok;
}

static bool pin(Store *store, const Reference *reference, Error *error) {
    Actor actor = actor_of_command();
    AUTO_FREE char *figures = json_dumps(reference->figures, JSON_REAL_PRECISION(15));
    return pass_run(store, PASS_NEWS, error) && check_against_fleet(store, reference, error) &&
           store_execute(store, "set_reference",
                         PARAMETERS(reference->model, reference->host, reference->label, reference->file,
                                    figures, reference->tolerance, actor.json),
                         error) &&
           pass_run(store, PASS_NEWS, error);
}

bool command_reference_set(const Settings *settings, Error *error) {
    Reference reference = {0};
    Store *store = read_reference(settings, &reference, error) ? database_open(settings, error) : NULL;
    bool ok = store && pin(store, &reference, error);
    if (ok)
        print_line("%s is now judged against that reference too. 'findings' lists what is slower.",
                   reference.model);
    free(reference.label);
    free(reference.file);
    free(reference.tolerance);
    json_decref(reference.figures);
    return ok;
}

bool command_reference_list(const Settings *settings, Error *error) {
    return listing_show_table(settings, "list_references",
                              NAMES("model", "host", "label", "file", "tolerance", "metrics", "set_at"),
                              error);
}

bool command_reference_remove(const Settings *settings, Error *error) {
    if (!settings_get(settings, "model"))
        return fail_invalid(error, "'reference remove' needs --model");
    Store *store = database_open(settings, error);
    const char *model = settings_get(settings, "model");
    Actor actor = actor_of_command();
    AUTO(Rows) *rows =
        store ? store_query(store, "remove_reference", PARAMETERS(model, actor.json), error) : NULL;
    if (!rows ||
        !(rows_count(rows) > 0 || fail_as(error, ERROR_ABSENT, "the model '%s' has no reference", model)) ||
        !pass_run(store, PASS_NEWS, error))
        return false;
    print_line("%s has no reference any more.", model);
    return true;
}
