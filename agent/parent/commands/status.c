#include <stdio.h>
#include <stdlib.h>

#include "agent/os/lock.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/state/journal.h"
#include "agent/parent/state/state.h"
#include "agent/parent/upload/spool.h"
#include "common/documents/fields.h"
#include "common/os/clock.h"

static json_t *gather(const char *folder, const Enrolment *enrolment) {
    AUTO(json_t) *journal = journal_read(folder);
    SpoolCount spool = spool_count(folder);
    long daemon = lock_find_daemon(folder);
    KeyPair keys;
    Error unusable;
    bool has_key = enrolment->host && state_load_key(folder, &keys, &unusable);
    return json_pack("{so ss? ss? ss? so? sb so? sO? sO? sO? s{sI sI sI sI} sO? so}", "state_dir",
                     text_to_json(folder), "host", enrolment->host, "server", enrolment->endpoint.server,
                     "key", has_key ? signing_seal(&keys, "", 0).key : NULL, "key_problem",
                     enrolment->host && !has_key ? text_to_json(unusable.message) : NULL, "daemon",
                     daemon != 0, "daemon_pid", daemon > 0 ? json_integer(daemon) : NULL, "last_run",
                     json_object_get(journal, "last_run"), "next_run_at",
                     daemon ? json_object_get(journal, "next_run_at") : NULL, "last_contact_at",
                     json_object_get(journal, "last_contact_at"), "spool", "waiting",
                     (json_int_t)spool.waiting, "set_aside", (json_int_t)spool.set_aside, "bytes",
                     (json_int_t)spool.bytes, "dropped",
                     json_integer_value(json_object_get(journal, "dropped_runs")), "last_error",
                     json_object_get(journal, "last_error"), "notices", journal_notices(folder));
}

/* Takes over `text`. */
static void print_row(const char *title, char *text) {
    AUTO_FREE char *line = text_clean(text);
    printf("%-14s%s\n", title, line);
    free(text);
}

static const char *text_or(const json_t *object, const char *key, const char *fallback) {
    return text_field(object, key) ? text_field(object, key) : fallback;
}

/* Such as "2026-12-01 03:00 UTC (5 h ago)", with `rest` after it. */
static char *when(const json_t *object, const char *key, const char *fallback, const char *rest) {
    Moment moment = 0;
    if (!clock_read(text_or(object, key, ""), &moment))
        return text_copy(fallback);
    Timestamp stamp = clock_format(moment);
    double ahead_s = (double)(moment - clock_moment()) / SECOND;
    return text_format(ahead_s > 0 ? "%.10s %.5s UTC (in %s)%s%s" : "%.10s %.5s UTC (%s ago)%s%s", stamp.text,
                       stamp.text + 11, clock_describe(ahead_s > 0 ? ahead_s : -ahead_s).text,
                       *rest ? ": " : "", rest);
}

static void print_enrolment(const json_t *status) {
    const char *host = text_field(status, "host"), *server = text_field(status, "server");
    if (!host)
        print_row("Enrolment", text_copy("none; run 'clfleet-agent enroll'"));
    else
        print_row("Enrolment",
                  server ? text_format("%s at %s", host, server) : text_format("%s, offline", host));
    if (host)
        print_row("Key", text_copy(text_or(status, "key", text_field(status, "key_problem"))));
    print_row("State folder", text_copy(text_field(status, "state_dir")));
}

static void print_status(const json_t *status) {
    const json_t *run = json_object_get(status, "last_run"), *spool = json_object_get(status, "spool");
    const json_t *failure = json_object_get(status, "last_error"),
                 *notices = json_object_get(status, "notices");
    bool has_daemon = json_is_true(json_object_get(status, "daemon"));
    AUTO_FREE char *outcome = text_format(
        "%s, %lld of %lld results without trouble%s%s", text_or(run, "uid", ""),
        fields_integer(run, "results") - fields_integer(run, "unmeasured"), fields_integer(run, "results"),
        text_field(run, "disturbed") ? "; " : "", text_or(run, "disturbed", ""));
    print_enrolment(status);
    print_row("Daemon", fields_integer(status, "daemon_pid")
                            ? text_format("running as process %lld", fields_integer(status, "daemon_pid"))
                            : text_copy(has_daemon ? "running" : "not running"));
    print_row("Last run", when(run, "at", "none", outcome));
    print_row("Next run",
              when(status, "next_run_at", has_daemon ? "not planned yet" : "none without the daemon", ""));
    print_row("Last contact", when(status, "last_contact_at", "none", ""));
    print_row("Spool",
              text_format("%lld waiting, %lld set aside, %lld dropped; %.1f MiB",
                          fields_integer(spool, "waiting"), fields_integer(spool, "set_aside"),
                          fields_integer(spool, "dropped"), (double)fields_integer(spool, "bytes") / MIB));
    print_row("Last error", when(failure, "at", "none", text_or(failure, "message", "")));
    for (size_t i = 0; i < json_array_size(notices); i++)
        print_row("Notice", text_copy(text_field(json_array_get(notices, i), "message")));
}

bool command_status(const Settings *settings, Error *error) {
    AUTO_FREE char *folder = state_folder(settings, error);
    AUTO(Enrolment) enrolment = {0};
    AUTO(json_t) *status =
        folder && state_load_enrolment(folder, &enrolment, error) ? gather(folder, &enrolment) : NULL;
    if (status && settings_is_on(settings, "json")) {
        json_dumpf(status, stdout, JSON_INDENT(2));
        putchar('\n');
    } else if (status) {
        print_status(status);
    }
    return status;
}
