#include "agent/parent/supervisor/workers.h"

#define NO_ANSWER "no answer within the --timeout of %.0f s"

char *supervisor_cache_folder(const Supervisor *supervisor) {
    return supervisor->state_folder ? text_format("%s/cache", supervisor->state_folder) : NULL;
}

Child *worker_start(const Supervisor *supervisor, const char *library, bool without_cache,
                    Assignment *assignment, Listener listener) {
    const char *folder = supervisor->state_folder;
    AUTO_FREE char *cache = supervisor_cache_folder(supervisor);
    if (folder)
        snprintf(assignment->tuning_folder, sizeof assignment->tuning_folder, "%s/tuning", folder);
    text_store(assignment->root, supervisor->root);
    assignment->timeout_s = (double)supervisor->timeout_s;
    return loop_start(&(ChildSetup){WORKER_COMMAND, library, cache, without_cache,
                                    .silence_s = supervisor_silence_s(supervisor)},
                      assignment, listener);
}

void worker_order(Child *worker, const Job *job) {
    Order order = {job->wanted, .index = job->index};
    text_store(order.manifest, job->manifest ? job->manifest->path : "");
    loop_order(worker, &order);
}

Error worker_explain(const Ending *ending) {
    Error fault = ending->account;
    if (ending->cause == ENDED_IN_SILENCE && ending->is_stuck)
        error_add_context(&fault, NO_ANSWER, ending->silence_s);
    else if (ending->cause == ENDED_IN_SILENCE)
        error_set(&fault, ERROR_FAILED, NO_ANSWER, ending->silence_s);
    error_add_context(&fault, "while %s", STAGE_WORDS[ending->stage]);
    return fault;
}
