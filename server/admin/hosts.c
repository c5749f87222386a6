#include "server/admin/hosts.h"

#include "common/documents/document.h"

#define MERGE_PATIENCE_S 600 /* it copies every run of a host */

#define HOST(name)                                                                                           \
    { name, FIELD_TEXT, .required = true, .limit = ACT_MOST_NAME_BYTES }

static const Field OF_HOST[] = {HOST("host"), {0}};

json_t *hosts_release(const Call *call, Error *error) {
    const char *is_released = json_is_true(json_object_get(call->body, "undo")) ? "false" : "true";
    return fields_check(call->body, "", OF_HOST, error)
               ? act_run(call, "release_host",
                         PARAMETERS(text_field(call->body, "host"), is_released, call->actor->json), "host",
                         error)
               : NULL;
}

json_t *hosts_revoke(const Call *call, Error *error) {
    return fields_check(call->body, "", OF_HOST, error)
               ? act_run(call, "revoke_host", PARAMETERS(text_field(call->body, "host"), call->actor->json),
                         "enrolled host", error)
               : NULL;
}

static json_t *change(const Call *call, const Field *fields, const char *query, Parameters parameters,
                      Error *error) {
    return act_check(call, fields, error)
               ? act_settle(call, act_run(call, query, parameters, "host", error), error)
               : NULL;
}

json_t *hosts_rename(const Call *call, Error *error) {
    static const Field BODY[] = {
        HOST("host"), {"to", FIELD_NAME, .required = true, .limit = ACT_MOST_NAME_BYTES}, {0}};
    return change(call, BODY, "rename_host",
                  PARAMETERS(text_field(call->body, "host"), text_field(call->body, "to"), call->actor->json),
                  error);
}

json_t *hosts_label(const Call *call, Error *error) {
    static const Field BODY[] = {HOST("host"), {"labels", FIELD_OBJECT, .required = true}, {0}};
    json_t *labels = json_object_get(call->body, "labels");
    AUTO_FREE char *changes = json_dumps(labels, 0);
    const Digits most = text_of_integer(DOCUMENT_MOST_LABELS);
    return document_check_labels(labels, false, error)
               ? change(call, BODY, "label_host",
                        PARAMETERS(text_field(call->body, "host"), changes, most.text, call->actor->json),
                        error)
               : NULL;
}

json_t *hosts_merge(const Call *call, Error *error) {
    static const Field BODY[] = {HOST("host"), HOST("into"), {0}};
    store_set_patience(MERGE_PATIENCE_S);
    return change(
        call, BODY, "merge_hosts",
        PARAMETERS(text_field(call->body, "host"), text_field(call->body, "into"), call->actor->json), error);
}

json_t *hosts_unmerge(const Call *call, Error *error) {
    store_set_patience(MERGE_PATIENCE_S);
    return change(call, OF_HOST, "unmerge_host",
                  PARAMETERS(text_field(call->body, "host"), call->actor->json), error);
}
