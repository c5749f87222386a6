/* Pins, lists and removes a model's reference. */
#include <string.h>

#include "common/os/log.h"
#include "server/admin/references.h"
#include "server/commands/api.h"
#include "server/commands/commands.h"
#include "server/import/figures.h"
#include "server/import/numbers.h"

static bool read_tolerance(const char *given, json_t *body, Error *error) {
    if (!given)
        return true;
    AUTO_FREE char *number = text_format("%.*s", (int)strcspn(given, "%"), given);
    double percent = 0;
    bool ok = strlen(given) <= strlen(number) + 1 && numbers_read(text_trim(number), 0, &percent, error) &&
              percent / 100 >= REFERENCES_LEAST_TOLERANCE && percent / 100 <= REFERENCES_MOST_TOLERANCE;
    json_object_set_new(body, "tolerance", json_real(percent / 100));
    return ok || fail_invalid(error, "--tolerance must be a percentage from %g to %g, such as 5; not '%s'",
                              100 * REFERENCES_LEAST_TOLERANCE, 100 * REFERENCES_MOST_TOLERANCE, given);
}

static bool read_reference(const Settings *settings, json_t *body, Error *error) {
    const char *file = settings_get(settings, "file"), *model = text_field(body, "model");
    if (!api_set_label(body, settings, error))
        return false;
    if (!model || !!text_field(body, "host") + !!settings_get(settings, "label") + !!file != 1)
        return fail_invalid(error, "'reference set' needs --model, and one of --host, --label and --file");
    ImportOptions options = {.encoding = settings_get(settings, "encoding")};
    return read_tolerance(settings_get(settings, "tolerance"), body, error) &&
           numbers_read_option(settings_get(settings, "decimal"), &options.decimal_mark, error) &&
           (!file || (json_object_set_new(body, "file", text_to_json(file)) == 0 &&
                      json_object_set_new(body, "values", figures_read(file, model, &options, error)) == 0));
}

bool command_reference_set(const Settings *settings, Error *error) {
    AUTO(json_t) *body = api_body(settings, NAMES("model", "host"), error),
                 *reply = body && read_reference(settings, body, error)
                              ? api_act(settings, "references", body, error)
                              : NULL;
    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        log_warning("%s", json_string_value(json_array_get(warnings, i)));
    return reply && api_catch_up(settings, PASS_NEWS, &(bool){false}, error) &&
           api_say(settings, "%s is now judged against that reference too. 'findings' lists what is slower.",
                   text_field(body, "model"));
}

bool command_reference_list(const Settings *settings, Error *error) {
    return api_show_table(settings, "references",
                          NAMES("model", "host", "label", "file", "tolerance", "metrics", "set_at"), error);
}

bool command_reference_remove(const Settings *settings, Error *error) {
    if (!settings_get(settings, "model"))
        return fail_invalid(error, "'reference remove' needs --model");
    AUTO(json_t) *body = api_body(settings, NAMES("model"), error),
                 *reply = body ? api_act(settings, "references/remove", body, error) : NULL;
    return reply && api_catch_up(settings, PASS_NEWS, &(bool){false}, error) &&
           api_say(settings, "%s has no reference any more.", text_field(body, "model"));
}
