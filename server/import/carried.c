#include "server/import/carried.h"

#include "common/documents/document.h"
#include "common/documents/sealed.h"
#include "server/intake/intake.h"

static char *import_enrolment(Store *store, const Sealed *sealed, const json_t *document, Error *error) {
    bool is_new = false;
    Actor actor = actor_of_command();
    if (!document_check_enrolment(document, error) ||
        !intake_enrolment(store, &sealed->seal, document, &actor, &is_new, error))
        return NULL;
    return text_format("%s %s, with the key %s", text_field(document, "host"),
                       is_new ? "is enrolled" : "was already enrolled", sealed->seal.key);
}

static char *import_run(Store *store, const Sealed *sealed, const json_t *run, Error *error) {
    AUTO(Rows) *host = intake_find_host(store, &sealed->seal, error);
    if (!host && error->kind == ERROR_DENIED)
        error_set(error, ERROR_ABSENT,
                  "its key is not enrolled here, or has been revoked; an offline host's 0.enrolment must "
                  "come first");
    bool is_new = false;
    char *line = NULL;
    Lanes lanes = intake_create_lanes(1);
    Digest digest = digest_of(sealed->body.data, sealed->body.size);
    if (host && document_check_run(run, error) &&
        intake_run(store, &lanes, sealed, &digest, run, &is_new, error))
        line =
            text_format("a signed run of %s %s, %s", rows_text(host, 0, 1),
                        text_field(json_object_get(run, "device"), "uid"), is_new ? "new" : "stored before");
    intake_destroy_lanes(&lanes);
    return line;
}

char *carried_import(Store *store, const char *path, Error *error) {
    Sealed sealed;
    AUTO(json_t) *document =
        sealed_read(path, &sealed, error) ? document_parse(sealed.body.data, sealed.body.size, error) : NULL;
    char *line = NULL;
    if (document)
        line = (text_equal(text_field(document, "kind"), "enroll") ? import_enrolment : import_run)(
            store, &sealed, document, error);
    buffer_free(&sealed.body);
    return line;
}
