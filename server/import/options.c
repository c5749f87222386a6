#include "server/import/options.h"

#include "common/documents/fields.h"
#include "server/import/numbers.h"

static bool check_columns(json_t *columns, Error *error) {
    const char *ours = NULL;
    const json_t *theirs = NULL;
    json_object_foreach (columns, ours, theirs)
        if (!*ours || !json_string_length(theirs))
            return fail_invalid(error, "--column is OURS=THEIRS, such as host=Node");
    return true;
}

bool options_read(const json_t *given, ImportOptions *options, Error *error) {
    const char *time = text_field(given, "time"), *host = text_field(given, "host");
    const char *manifest = text_field(given, "manifest"), *path = text_field(given, "manifest_file");
    *options = (ImportOptions){.encoding = text_field(given, "encoding"),
                               .columns = fields_get(given, "columns"),
                               .origin = {host, .is_host_given = host, .is_time_given = time,
                                          text_field(given, "model"), text_field(given, "device")},
                               .is_dry_run = json_is_true(json_object_get(given, "dry_run"))};
    return numbers_read_option(text_field(given, "decimal"), &options->decimal_mark, error) &&
           dates_read_option(text_field(given, "date_order"), &options->date_orders, error) &&
           check_columns(options->columns, error) &&
           (!time || dates_read(time, options->date_orders, &options->origin.time, error) ||
            fail_within(error, "--time")) &&
           (!manifest || (options->tool = tool_parse(path ? path : "manifest", manifest, error)));
}

void options_free(ImportOptions *options) {
    tool_free(options->tool);
}
