#include <stdlib.h>

#include "agent/commands/commands.h"
#include "agent/state.h"
#include "agent/upload/client.h"
#include "agent/upload/uploader.h"

bool command_flush(const Settings *settings, Error *error) {
    char *folder = state_folder(settings, error);
    Enrolment enrolment = {0};
    bool ok =
        folder && state_load_enrolment(folder, &enrolment, error) &&
        (enrolment.server || fail(error, "%s holds no enrolment; run 'clfleet-agent enroll' first", folder));
    const char *chosen = settings_get(settings, "server"), *server = chosen ? chosen : enrolment.server;
    ok = ok && client_check_server(server, error) && uploader_flush(folder, server, error);
    enrolment_free(&enrolment);
    free(folder);
    return ok;
}
