#include "agent/parent/upload/spool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/parent/state/journal.h"
#include "common/os/clock.h"
#include "common/os/files.h"

#define SPOOL_PATH "%s/spool"
#define SUFFIX ".run"
#define ASIDE ".refused"
#define ENROLMENT_NAME "0.enrolment"
/* No write takes this long, so its writer was killed. */
#define ABANDONED_AFTER_S 600

static Texts list_all(const char *state_folder) {
    AUTO_FREE char *folder = text_format(SPOOL_PATH, state_folder);
    Texts paths;
    Error shows_when_writing;
    folder_list(folder, "", &paths, &shows_when_writing);
    return paths;
}

SpoolCount spool_count(const char *state_folder) {
    AUTO(Texts) paths = list_all(state_folder);
    SpoolCount count = {0};
    for (size_t i = 0; i < paths.count; i++) {
        bool waits = text_ends_with(paths.items[i], SUFFIX), is_aside = text_ends_with(paths.items[i], ASIDE);
        count.waiting += waits;
        count.set_aside += is_aside;
        count.bytes += waits || is_aside ? file_status(paths.items[i]).size_bytes : 0;
    }
    return count;
}

static void sweep_drafts(const Texts *paths) {
    for (size_t i = 0; i < paths->count; i++)
        if (strstr(strrchr(paths->items[i], '/'), FILE_DRAFT_MARK) &&
            llabs(clock_moment() - file_status(paths->items[i]).modified) > ABANDONED_AFTER_S * SECOND)
            remove(paths->items[i]);
}

static void report_drops(const char *state_folder, uint64_t limit_bytes, size_t dropped) {
    AUTO(json_t) *journal = journal_read(state_folder);
    json_int_t total = json_integer_value(json_object_get(journal, "dropped_runs")) + (json_int_t)dropped;
    AUTO_FREE char *message = text_format(
        "the spool is at its limit of %.0f MiB ('spool-mib'), so the oldest runs are dropped: %lld so far",
        (double)limit_bytes / MIB, total);
    journal_set(state_folder, "dropped_runs", json_integer(total));
    journal_error(state_folder, message);
    journal_notice(state_folder, "spool", "full", message);
}

/* Comes after the write, so that a write that fails costs no other run. */
static void trim(const char *state_folder, uint64_t limit_bytes, const char *newest) {
    static const char *const IN_TURN[] = {ASIDE, SUFFIX};
    uint64_t bytes = spool_count(state_folder).bytes;
    AUTO(Texts) paths = list_all(state_folder);
    size_t dropped = 0;
    sweep_drafts(&paths);
    for (size_t turn = 0; turn < COUNT_OF(IN_TURN); turn++) {
        for (size_t i = 0; i < paths.count && bytes > limit_bytes; i++) {
            uint64_t size = file_status(paths.items[i]).size_bytes;
            if (text_ends_with(paths.items[i], IN_TURN[turn]) && !text_equal(paths.items[i], newest) &&
                remove(paths.items[i]) == 0) {
                bytes -= min_u64(bytes, size);
                dropped++;
            }
        }
    }
    if (dropped > 0)
        report_drops(state_folder, limit_bytes, dropped);
}

static bool write_sealed(const char *state_folder, const char *path, const KeyPair *keys, const char *body,
                         Error *error) {
    AUTO_FREE char *folder = text_format(SPOOL_PATH, state_folder), *content = sealed_format(keys, body);
    return folder_create(folder, error) && file_write(path, content, strlen(content), 0600, error);
}

bool spool_add(const char *state_folder, uint64_t limit_bytes, const KeyPair *keys, const char *body,
               Error *error) {
    AUTO(json_t) *run = json_loads(body, 0, NULL);
    AUTO_FREE char *path = text_format(SPOOL_PATH "/%s-%s" SUFFIX, state_folder,
                                       text_field(run, "started_at"), text_field(run, "id"));
    /* Colons trouble scp and memory sticks. */
    for (char *colon = strrchr(path, '/'); colon && (colon = strchr(colon, ':'));)
        *colon = '-';
    bool ok = write_sealed(state_folder, path, keys, body, error);
    if (ok)
        trim(state_folder, limit_bytes, path);
    return ok;
}

bool spool_add_enrolment(const char *state_folder, const KeyPair *keys, const char *body, Error *error) {
    AUTO_FREE char *path = text_format(SPOOL_PATH "/" ENROLMENT_NAME, state_folder);
    return write_sealed(state_folder, path, keys, body, error);
}

bool spool_list(const char *state_folder, Texts *paths, Error *error) {
    AUTO_FREE char *folder = text_format(SPOOL_PATH, state_folder);
    return folder_list(folder, SUFFIX, paths, error);
}

/* Another flush may have been quicker. A removal that a crash undoes only sends the run twice. */
bool spool_remove(const char *path, Error *error) {
    return remove(path) == 0 || errno == ENOENT || fail(error, "cannot remove %s: %m", path);
}

bool spool_set_aside(const char *state_folder, const char *path, const char *reason, Error *error) {
    AUTO_FREE char *aside = text_format("%s" ASIDE, path),
                   *message = text_format("%s; the run is kept as %s", reason, aside);
    bool ok = rename(path, aside) == 0 || errno == ENOENT || fail(error, "cannot set %s aside: %m", path);
    if (ok) {
        journal_error(state_folder, message);
        journal_notice(state_folder, "spool", "refused", message);
    }
    return ok;
}
