#include "agent/parent/state/journal.h"

#include <stdlib.h>

#include "agent/os/lock.h"
#include "agent/parent/state/state.h"
#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "common/os/log.h"

#define FILE_NAME "status.json"
#define NOTICE_LIFE (7 * DAY)
/* A notice that is raised every minute is written down only so often. */
#define NOTICE_RENEWAL HOUR

static json_t *unsaved;

/* The journal, held against other commands while it is changed. */
typedef struct {
    const char *folder;
    int lock;
    json_t *before, *content, *notices;
} Edit;

json_t *journal_read(const char *folder) {
    if (unsaved)
        return json_deep_copy(unsaved);
    return folder ? state_read(folder, FILE_NAME) : json_object();
}

static Edit begin(const char *folder) {
    Edit edit = {folder, .lock = folder ? lock_folder(folder) : LOCK_NONE};
    edit.before = journal_read(folder);
    if (!json_is_object(json_object_get(edit.before, "notices")))
        json_object_set_new(edit.before, "notices", json_object());
    edit.content = json_deep_copy(edit.before);
    edit.notices = json_object_get(edit.content, "notices");
    return edit;
}

static void finish(Edit *edit) {
    Error error;
    if (edit->lock != LOCK_NONE && (unsaved || !json_equal(edit->before, edit->content))) {
        json_decref(unsaved);
        unsaved =
            state_write(edit->folder, FILE_NAME, edit->content, &error) ? NULL : json_incref(edit->content);
    }
    json_decref(edit->content);
    json_decref(edit->before);
    lock_release(&edit->lock);
}

void journal_set(const char *folder, const char *name, json_t *value) {
    Edit edit = begin(folder);
    if (value)
        json_object_set_new(edit.content, name, value);
    else
        json_object_del(edit.content, name);
    finish(&edit);
}

void journal_keep_error(const char *folder, const char *message) {
    journal_set(folder, "last_error",
                json_pack("{ss so}", "at", clock_now().text, "message", text_to_json(message)));
}

void journal_error(const char *folder, const char *message) {
    log_warning("%s", message);
    journal_keep_error(folder, message);
}

static bool is_older_than(const json_t *notice, Moment age) {
    Moment raised = 0;
    return !text_field(notice, "raised_at") || !clock_read(text_field(notice, "raised_at"), &raised) ||
           llabs(clock_moment() - raised) > age;
}

static void set_notice(const char *folder, const char *kind, const char *subject, const DeviceInfo *device,
                       const char *message) {
    Edit edit = begin(folder);
    AUTO_FREE char *clean = text_clean(subject ? subject : ""), *key = text_format("%s %s", kind, clean);
    const json_t *earlier = json_object_get(edit.notices, key);
    const char *since = is_older_than(earlier, NOTICE_LIFE) ? NULL : text_field(earlier, "since");
    Timestamp now = clock_now();
    if (!message)
        json_object_del(edit.notices, key);
    else if (!text_equal(text_field(earlier, "message"), message) || is_older_than(earlier, NOTICE_RENEWAL))
        json_object_set_new(edit.notices, key,
                            json_pack("{ss ss* ss* ss* so ss ss}", "kind", kind, "subject",
                                      *clean ? clean : NULL, "uid", device ? device->uid : NULL, "platform",
                                      device ? device->platform : NULL, "message", text_to_json(message),
                                      "since", since ? since : now.text, "raised_at", now.text));
    finish(&edit);
}

void journal_notice(const char *folder, const char *kind, const char *subject, const char *message) {
    set_notice(folder, kind, subject, NULL, message);
}

void journal_device_notice(const char *folder, const char *kind, const DeviceInfo *device,
                           const char *message) {
    set_notice(folder, kind, device_info_key(device).text, device, message);
}

void journal_keep_only(const char *folder, const char *kind, const json_t *kept) {
    Edit edit = begin(folder);
    const char *key = NULL;
    json_t *notice = NULL;
    void *next = NULL;
    json_object_foreach_safe(edit.notices, next, key, notice) {
        if (text_equal(text_field(notice, "kind"), kind) &&
            !json_object_get(kept, text_field(notice, "subject")))
            json_object_del(edit.notices, key);
    }
    finish(&edit);
}

json_t *journal_notices(const char *folder) {
    AUTO(json_t) *content = journal_read(folder);
    json_t *standing = json_array(), *notice = NULL;
    const char *key = NULL;
    json_object_foreach (json_object_get(content, "notices"), key, notice) {
        if (text_field(notice, "message") && !is_older_than(notice, NOTICE_LIFE) &&
            json_array_size(standing) < DOCUMENT_MOST_ITEMS)
            json_array_append_new(standing, fields_pick(notice, NAMES("kind", "subject", "uid", "platform",
                                                                      "message", "since")));
    }
    return standing;
}
