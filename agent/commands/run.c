#include <stdio.h>
#include <stdlib.h>

#include "agent/commands/commands.h"
#include "agent/commands/planning.h"
#include "agent/commands/report.h"
#include "agent/commands/selection.h"
#include "agent/machine.h"
#include "agent/state.h"
#include "agent/upload/client.h"
#include "agent/upload/spool.h"
#include "agent/upload/uploader.h"
#include "common/clock.h"
#include "common/document.h"
#include "common/log.h"
#include "common/uuid.h"

/* One pass over the chosen devices. */
typedef struct {
    const Settings *settings;
    Supervisor supervisor;
    Plan plan;
    Inventory inventory;
    Enrolment enrolment;
    const char *server; /* NULL if the runs stay here */
    KeyPair keys;
    size_t unmeasured, unspooled;
} Pass;

/* Comes before measuring, so that a bad key does not waste a run. */
static bool prepare_upload(Pass *pass, Error *error) {
    const char *folder = pass->supervisor.state_folder, *chosen = settings_get(pass->settings, "server");
    if (settings_is_on(pass->settings, "no-upload"))
        return true;
    if (folder && !state_load_enrolment(folder, &pass->enrolment, error))
        return false;
    if (!pass->enrolment.server) {
        if (chosen)
            log_warning("not uploading to %s: run 'clfleet-agent enroll' first", chosen);
        return true;
    }
    if (pass->plan.buffer_mib || pass->plan.profile->kind == PROFILE_SMOKE) {
        log_warning("not uploading: with %s the values do not compare with the fleet's",
                    pass->plan.buffer_mib ? "--buffer-mib" : "the smoke profile");
        return true;
    }
    pass->server = chosen ? chosen : pass->enrolment.server;
    return client_check_server(pass->server, error) && state_load_key(folder, &pass->keys, error);
}

static json_t *measure(const Pass *pass, const FoundDevice *device) {
    Timestamp started_at = clock_now();
    json_t *results = supervisor_measure(&pass->supervisor, device, &pass->plan),
           *context = machine_context();
    json_object_set_new(context, "profile", json_string(pass->plan.profile->name));
    return json_pack("{ss si ss ss ss so sO so}", "kind", "run", "format", DOCUMENT_FORMAT, "id",
                     uuid_random().text, "started_at", started_at.text, "finished_at", clock_now().text,
                     "context", context, "device", device->description, "results", results);
}

static size_t count_unmeasured(const json_t *results) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const char *status = text_field(json_array_get(results, i), "status");
        count += !text_equal(status, "ok") && !text_equal(status, "unsupported");
    }
    return count;
}

static void run_device(Pass *pass, size_t index) {
    json_t *run = measure(pass, &pass->inventory.devices[index]);
    char *body = document_serialise(run);
    Error error;
    if (pass->server && !spool_add(pass->supervisor.state_folder, &pass->keys, run, body, &error)) {
        log_error("%s", error.message);
        pass->unspooled++;
    }
    if (settings_is_on(pass->settings, "json"))
        puts(body);
    else
        report_run(index, run);
    fflush(stdout);
    pass->unmeasured += count_unmeasured(json_object_get(run, "results"));
    free(body);
    json_decref(run);
}

static bool run_devices(Pass *pass, Error *error) {
    for (size_t i = 0; i < pass->inventory.count; i++)
        if (selection_has_device(pass->settings, &pass->inventory, i))
            run_device(pass, i);
    /* Last, so that a server on this machine does not disturb a measurement. */
    if (pass->server && !uploader_flush(pass->supervisor.state_folder, pass->server, error))
        log_warning("%s", error->message);
    if (pass->unspooled > 0)
        return fail(error, "not every run could be spooled; those are only in this output");
    if (pass->unmeasured > 0)
        return fail(error, "%zu of the results failed, timed out or had to be skipped", pass->unmeasured);
    if (pass->plan.broken_manifests > 0)
        return fail(error, "not every custom benchmark could be read");
    return pass->inventory.broken_drivers == 0 || fail(error, "a driver failed, so devices may be missing");
}

bool command_run(const Settings *settings, Error *error) {
    Error no_folder; /* measuring works without one */
    char *folder = state_folder(settings, &no_folder);
    Pass pass = {.settings = settings, .supervisor.state_folder = folder};
    bool ok = planning_read(settings, &pass.plan, error) &&
              selection_timeout(settings, &pass.supervisor.timeout_s, error) &&
              prepare_upload(&pass, error) && supervisor_discover(&pass.supervisor, &pass.inventory, error) &&
              selection_check_devices(settings, &pass.inventory, error) && run_devices(&pass, error);
    inventory_free(&pass.inventory);
    enrolment_free(&pass.enrolment);
    plan_free(&pass.plan);
    free(folder);
    return ok;
}
