#include "agent/shared/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "common/os/log.h"

void child_send(json_t *message) {
    char *line = allocated(json_dumps(message, JSON_COMPACT));
    dprintf(CHILD_FD, "%s\n", line);
    free(line);
    json_decref(message);
}

static void send_log(LogLevel level, const char *message) {
    child_send(json_pack("{ss si}", "log", message, "level", level));
}

json_t *child_begin(const char *name, const char *request) {
    json_t *parsed = request ? json_loads(request, 0, NULL) : NULL;
    if (!parsed || fcntl(CHILD_FD, F_SETFD, FD_CLOEXEC) != 0 || sodium_init() < 0) {
        log_error("this command is for the agent's own use");
        json_decref(parsed);
        return NULL;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, name);
    log_set_sink(send_log);
    return parsed;
}
