#include "server/import/upload.h"

#include "common/cli/ini_file.h"
#include "common/documents/document.h"
#include "server/import/file.h"
#include "server/import/load.h"

#define PATIENCE_S 600 /* imports take turns */

#define OPTION(name)                                                                                         \
    { name, FIELD_TEXT, .limit = ACT_MOST_NAME_BYTES }

json_t *upload_import(const Call *call, Error *error) {
    static const Field BODY[] = {{"file", FIELD_TEXT, .required = true, .limit = ACT_MOST_NOTE_BYTES},
                                 {"text", FIELD_TEXT, .required = true, .limit = DOCUMENT_MAX_BYTES},
                                 {"modified_at", FIELD_TIME, .required = false},
                                 OPTION("host"),
                                 OPTION("time"),
                                 OPTION("decimal"),
                                 OPTION("date_order"),
                                 OPTION("model"),
                                 OPTION("device"),
                                 {"columns", FIELD_OBJECT, .required = false},
                                 {"manifest", FIELD_TEXT, .limit = INI_MOST_BYTES},
                                 {"manifest_file", FIELD_TEXT, .limit = ACT_MOST_NOTE_BYTES},
                                 {"dry_run", FIELD_SWITCH, .required = false},
                                 {0}};
    AUTO(ImportOptions) options = {0};
    if (!act_check(call, BODY, error) || !options_read(call->body, &options, error))
        return NULL;
    const char *name = text_field(call->body, "file");
    SourceFile source = {.text = text_field(call->body, "text"),
                         .modified_at = fields_moment(call->body, "modified_at", clock_moment())};
    Batch batch = batch_new();
    store_set_patience(PATIENCE_S);
    json_t *reply = file_read_source(name, &source, &options, &batch, error)
                        ? load_batch(call->store, &batch, name, call->actor, options.is_dry_run, error)
                        : NULL;
    batch_free(&batch);
    return reply;
}

json_t *upload_undo(const Call *call, Error *error) {
    static const Field BODY[] = {{0}};
    if (!act_check(call, BODY, error) || !act_check_id(call, "import", error))
        return NULL;
    store_set_patience(PATIENCE_S);
    return act_settle(
        call, act_run(call, "undo_import", PARAMETERS(call->argument, call->actor->json), "import", error),
        error);
}
