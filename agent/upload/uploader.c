#include "agent/upload/uploader.h"

#include "agent/upload/client.h"
#include "agent/upload/spool.h"
#include "common/files.h"
#include "common/log.h"

typedef enum {
    STORED,
    REFUSED, /* for good */
    HELD,    /* this run must wait, but the next may go through */
    HALTED,  /* all runs must wait */
} Fate;

static Fate judge(const Post *post, const Answer *answer) {
    long status = answer->status;
    /* A captive portal also says 200, but only the server can name the body's digest. */
    if ((status == 200 || status == 201) &&
        text_equal(text_field(answer->body, "sha256"), digest_of(post->body, post->size).hex))
        return STORED;
    if (!client_is_own_error(answer))
        return HALTED;
    if (status == 400 || status == 409 || status == 413 || status == 422)
        return REFUSED;
    return status == 401 || status == 500 ? HELD : HALTED;
}

static Fate send_run(const char *server, const SpooledRun *run, Error *why) {
    const Post post = {server, "/api/v1/runs", NULL, &run->seal, run->body.data, run->body.size};
    Answer answer;
    if (!client_post(&post, &answer, why))
        return HALTED;
    Fate fate = judge(&post, &answer);
    if (fate != STORED)
        client_explain(&post, &answer, why);
    json_decref(answer.body);
    return fate;
}

static Fate upload(const char *server, const char *path, Error *why) {
    SpooledRun run;
    Error problem = {0};
    Fate fate = HELD;
    if (spool_read(path, &run, &problem))
        fate = send_run(server, &run, &problem);
    else if (problem.kind == ERROR_INVALID)
        fate = REFUSED;
    else if (!file_exists(path))
        fate = STORED; /* by another flush */
    buffer_free(&run.body);
    if (fate == STORED)
        return spool_remove(path, why) ? STORED : HELD;
    if (fate == REFUSED)
        return spool_set_aside(path, problem.message, why) ? REFUSED : HELD;
    *why = problem;
    return fate;
}

static const char *runs(size_t count) {
    return count == 1 ? "run" : "runs";
}

bool uploader_flush(const char *state_folder, const char *server, Error *error) {
    Texts paths;
    size_t fates[HALTED + 1] = {0};
    if (!spool_list(state_folder, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count && !fates[HALTED]; i++) {
        log_progress("uploading run %zu of %zu", i + 1, paths.count);
        fates[upload(server, paths.items[i], error)]++;
    }
    size_t waiting = paths.count - fates[STORED] - fates[REFUSED];
    if (fates[STORED] > 0)
        log_info("Uploaded %zu %s to %s.", fates[STORED], runs(fates[STORED]), server);
    if (paths.count == 0)
        log_info("No run is waiting.");
    log_progress_clear();
    texts_free(&paths);
    if (waiting > 0)
        return fail_within(error, "%zu %s waiting in the spool for the next 'clfleet-agent flush' or 'run'",
                           waiting, runs(waiting));
    return fates[REFUSED] == 0 || fail(error, "%zu %s set aside", fates[REFUSED], runs(fates[REFUSED]));
}
