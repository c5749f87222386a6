#include "agent/parent/upload/uplink.h"

#include <stdlib.h>
#include <string.h>

#include "agent/parent/state/journal.h"
#include "agent/parent/upload/spool.h"
#include "common/documents/document.h"

#define DEFAULT_SPOOL_MIB 256
#define MOST_SPOOL_MIB 1000000
#define MOST_UNSPOOLED_BYTES (2 * MIB)

bool uplink_load(Uplink *uplink, Error *error) {
    long long spool_mib = DEFAULT_SPOOL_MIB;
    uplink->endpoint = (Endpoint){0};
    enrolment_free(&uplink->enrolment);
    if (!settings_get_number(uplink->settings, "spool-mib", 1, MOST_SPOOL_MIB, &spool_mib, error) ||
        (uplink->folder && !state_load_enrolment(uplink->folder, &uplink->enrolment, error)))
        return false;
    uplink->spool_bytes = (uint64_t)spool_mib * MIB;
    return !uplink->enrolment.host ||
           (client_choose_endpoint(uplink->settings, &uplink->enrolment.endpoint, &uplink->endpoint, error) &&
            state_load_key(uplink->folder, &uplink->keys, error));
}

bool uplink_load_enrolled(Uplink *uplink, Error *error) {
    return uplink_load(uplink, error) &&
           (uplink->enrolment.host ||
            fail(error, "%s holds no enrolment; run 'clfleet-agent enroll' first", uplink->folder));
}

bool uplink_use(const Settings *settings, bool (*work)(Uplink *uplink, Error *error), Error *error) {
    AUTO_FREE char *folder = state_folder(settings, error);
    AUTO(Uplink) uplink = {settings, .folder = folder};
    return folder && uplink_load_enrolled(&uplink, error) &&
           (uplink.endpoint.server || fail(error,
                                           "this host is enrolled offline; give --server, or carry "
                                           "%s/spool/* to 'clfleet-server import'",
                                           folder)) &&
           work(&uplink, error);
}

void uplink_free(Uplink *uplink) {
    enrolment_free(&uplink->enrolment);
    texts_free(&uplink->unspooled);
    free(uplink->challenge);
}

void uplink_keep(Uplink *uplink, const char *body) {
    Error error;
    if (spool_add(uplink->folder, uplink->spool_bytes, &uplink->keys, body, &error)) {
        journal_notice(uplink->folder, "spool", "unwritable", NULL);
        return;
    }
    size_t held_bytes = 0;
    for (size_t i = 0; i < uplink->unspooled.count; i++)
        held_bytes += strlen(uplink->unspooled.items[i]);
    bool has_room = held_bytes < MOST_UNSPOOLED_BYTES;
    if (has_room)
        texts_add(&uplink->unspooled, text_copy(body));
    error_add_context(&error,
                      has_room ? "a run is only in memory" : "a run was dropped, as memory holds no more");
    journal_error(uplink->folder, error.message);
    journal_notice(uplink->folder, "spool", has_room ? "unwritable" : "dropped", error.message);
}

void uplink_respool(Uplink *uplink) {
    AUTO(Texts) held = uplink->unspooled;
    uplink->unspooled = (Texts){0};
    for (size_t i = 0; i < held.count; i++) {
        Error said_before;
        if (!spool_add(uplink->folder, uplink->spool_bytes, &uplink->keys, held.items[i], &said_before))
            texts_add(&uplink->unspooled, text_copy(held.items[i]));
    }
}

bool uplink_rotate_key(Uplink *uplink, Error *error) {
    KeyPair next;
    if (!state_load_or_create_next_key(uplink->folder, &next, error))
        return false;
    Seal old = signing_seal(&uplink->keys, "", 0);
    AUTO_FREE char *claim = document_rotation_claim(old.key);
    Seal proof = signing_seal(&next, claim, strlen(claim));
    AUTO(json_t) *document = json_pack("{ss si ss ss}", "kind", "rotate", "format", DOCUMENT_FORMAT, "key",
                                       proof.key, "proof", proof.signature);
    Answer answer;
    bool ok = client_send(&(Post){&uplink->endpoint, .route = "/api/v1/keys"}, &uplink->keys, document,
                          &answer, error) &&
              state_promote_next_key(uplink->folder, old.key, error);
    if (ok)
        uplink->keys = next;
    json_decref(answer.body);
    return ok;
}

void uplink_finish_rotation(Uplink *uplink) {
    Error error;
    if (state_has_next_key(uplink->folder) && !uplink_rotate_key(uplink, &error)) {
        error_add_context(&error, "the change of key is not finished");
        journal_error(uplink->folder, error.message);
    }
}
