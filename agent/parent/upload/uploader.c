#include "agent/parent/upload/uploader.h"

#include <string.h>

#include "agent/os/stop.h"
#include "agent/parent/upload/spool.h"
#include "common/os/files.h"
#include "common/os/log.h"

/* After so many held runs in a row the fault is not in the runs, and sending more would not help. */
#define MOST_HELD_IN_A_ROW 20
/* A long spool can outrun what the server allows one host. It then goes on at the server's pace. */
#define LONGEST_WAIT_FOR_TURN_S 2

typedef enum {
    STORED,
    REFUSED, /* for good */
    HELD,    /* this run must wait, but the next may go through */
    HALTED,  /* all runs must wait */
} Fate;

static Fate judge(const Post *post, const Answer *answer) {
    long status = answer->status;
    if (client_is_receipt(post, answer))
        return STORED;
    if (!client_error_code(answer))
        return status == 413 ? HELD : HALTED; /* a proxy's limit on size can be raised */
    if (status == 400 || status == 409 || status == 413 || status == 422)
        return REFUSED;
    return status == 401 || status == 500 ? HELD : HALTED;
}

static Fate send_run(Uplink *uplink, const Seal *seal, const char *body, size_t size, Error *why) {
    const Post post = {&uplink->endpoint, "/api/v1/runs", NULL, seal, body, size};
    Answer answer;
    bool is_answered = client_post(&post, &answer, why);
    if (answer.status == 429 && answer.retry_after_s > 0 && answer.retry_after_s <= LONGEST_WAIT_FOR_TURN_S &&
        !uplink->endpoint.patience_s && !stop_is_asked()) {
        json_decref(answer.body);
        stop_sleep(answer.retry_after_s);
        is_answered = client_post(&post, &answer, why);
    }
    Fate fate = is_answered ? judge(&post, &answer) : HALTED;
    if (is_answered && fate != STORED)
        client_explain(&post, &answer, why);
    uplink->retry_after_s = answer.retry_after_s;
    uplink->is_away = fate == HALTED;
    json_decref(answer.body);
    return fate;
}

static Fate send_sealed(Uplink *uplink, const Sealed *run, Error *why) {
    /* The server no longer takes a key that this host has replaced. */
    Seal seal = state_had_key(uplink->folder, run->seal.key)
                    ? signing_seal(&uplink->keys, run->body.data, run->body.size)
                    : run->seal;
    return send_run(uplink, &seal, run->body.data, run->body.size, why);
}

static Fate upload(Uplink *uplink, const char *path, Error *why) {
    Sealed run;
    Error problem = {0};
    Fate fate = HELD;
    if (sealed_read(path, &run, &problem))
        fate = send_sealed(uplink, &run, &problem);
    else if (problem.kind == ERROR_INVALID)
        fate = REFUSED;
    else if (!file_exists(path))
        fate = STORED; /* by another flush */
    buffer_free(&run.body);
    if (fate == STORED)
        return spool_remove(path, why) ? STORED : HELD;
    if (fate == REFUSED)
        return spool_set_aside(uplink->folder, path, problem.message, why) ? REFUSED : HELD;
    *why = problem;
    return fate;
}

/* They go first, being the most at risk. Gives how many arrived. */
static size_t send_unspooled(Uplink *uplink, Error *why) {
    AUTO(Texts) held = uplink->unspooled;
    uplink->unspooled = (Texts){0};
    for (size_t i = 0; i < held.count; i++) {
        const char *body = held.items[i];
        Seal seal = signing_seal(&uplink->keys, body, strlen(body));
        if (uplink->is_away || send_run(uplink, &seal, body, strlen(body), why) != STORED)
            texts_add(&uplink->unspooled, text_copy(body));
    }
    return held.count - uplink->unspooled.count;
}

bool uploader_flush(Uplink *uplink, Error *error) {
    uplink->is_away = false;
    uplink_finish_rotation(uplink);
    size_t fates[HALTED + 1] = {0}, from_memory = send_unspooled(uplink, error), held_in_a_row = 0;
    AUTO(Texts) paths = {0};
    bool is_listed = spool_list(uplink->folder, &paths, error);
    for (size_t i = 0; i < paths.count && !uplink->is_away && held_in_a_row < MOST_HELD_IN_A_ROW; i++) {
        log_progress("uploading run %zu of %zu", i + 1, paths.count);
        Fate fate = upload(uplink, paths.items[i], error);
        fates[fate]++;
        held_in_a_row = fate == HELD ? held_in_a_row + 1 : 0;
    }
    size_t waiting = paths.count - fates[STORED] - fates[REFUSED], stored = fates[STORED] + from_memory;
    if (stored > 0)
        log_info("Uploaded %zu run%s to %s.", stored, text_plural(stored), uplink->endpoint.server);
    log_progress_clear();
    if (waiting > 0)
        error_add_context(error, "%zu run%s waiting in the spool", waiting, text_plural(waiting));
    if (waiting > 0 || uplink->unspooled.count > 0) {
        error->kind = ERROR_UNAVAILABLE;
        return false;
    }
    return is_listed && (fates[REFUSED] == 0 ||
                         fail(error, "%zu run%s set aside", fates[REFUSED], text_plural(fates[REFUSED])));
}
